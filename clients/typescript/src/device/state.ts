/**
 * A device's state in storage: the entry `ledger`, and up to 256 pages of stored answers and replies.
 *
 * A report touches only the pages that it needs, so its cost hardly grows with the device's past. The ledger
 * holds each page's checksum, so a page that is missing or stale is noticed. The entry `created` does the same
 * for a missing ledger.
 */

import { digest } from "../hash.js";
import { MILLISECONDS_A_DAY } from "../protocol/calendar.js";
import { checksumOf, damaged, pack, unpack } from "../storage/record.js";
import type { Storage, Texts } from "../storage/storage.js";
import { type Account, Ledger, type Slots, type StoredLedger } from "./ledger.js";
import type { Report } from "./report.js";

const LEDGER = "ledger";
const CREATED = "created";
/** A key is honoured for longer than any period of a cap, unless this many newer keys push it out. */
const KEY_DAYS = 35;
const MAX_KEYS = 10_000;

interface Root extends StoredLedger {
  pages: Record<string, string | undefined>;
  /** How many keys have been stored. */
  keys: number;
  /** The time of the replies that format 1 stored, which have none of their own. */
  upgradedAt?: number;
}

type Reply = [report: Report | null, time: number, number: number];

type Page = Record<string, unknown>;

/** The state inside one update. */
export class State {
  readonly ledger: Ledger;
  readonly #root: Root;
  readonly #before: string;
  readonly #found: Texts;
  readonly #pages = new Map<string, Page>();
  readonly #changed = new Set<string>();

  /** Runs `work` on the state and the named items, and stores what it changed. If it throws, nothing changes. */
  static update<T>(storage: Storage, items: readonly string[], work: (state: State) => T): Promise<T> {
    return State.#run(storage, items.map(pageOf), work);
  }

  /** As `update`, for the accounts that hold a report. Without any, `work` is not run. */
  static updateHeld<T>(
    storage: Storage,
    work: (state: State, holders: Account[]) => T,
  ): Promise<T | undefined> {
    return State.update(storage, [], (state) => {
      const holders = state.#root.accounts.filter(({ held }) => held);
      return holders.length ? work(state, holders) : undefined;
    });
  }

  /** Reads every page, so that damage shows when a device opens, and drops the replies that have expired. */
  static async verify(storage: Storage): Promise<void> {
    const pages = await State.#run(storage, [], (state) => Object.keys(state.#root.pages));
    let isWhole = false;
    await State.#run(storage, pages, (state) => {
      for (const name of pages) state.#dropExpired(name);
      isWhole = true;
    }).catch((error) => {
      // On a full storage the device must still open, so that the app gets as far as flushing its outbox.
      if (!isWhole) throw error;
    });
  }

  static async #run<T>(storage: Storage, pages: readonly string[], work: (state: State) => T): Promise<T> {
    let result: T | undefined;
    await storage.update([LEDGER, CREATED, ...pages], (found) => {
      const state = new State(found);
      result = work(state);
      return state.#written();
    });
    return result as T;
  }

  private constructor(found: Texts) {
    if (found[LEDGER] === undefined && found[CREATED] !== undefined) throw damaged(LEDGER, "it is missing");
    this.#found = found;
    this.#root = found[LEDGER] === undefined ? emptyRoot() : readRoot(found[LEDGER]);
    this.#before = JSON.stringify(this.#root);
    this.ledger = new Ledger(this.#root);
  }

  get<T>(item: string): T | undefined {
    return this.#page(pageOf(item))[item] as T | undefined;
  }

  keep(item: string, value: unknown): void {
    this.#page(pageOf(item))[item] = value;
    this.#changed.add(pageOf(item));
  }

  forget(item: string): void {
    delete this.#page(pageOf(item))[item];
    this.#changed.add(pageOf(item));
  }

  reply(item: string): Report | null | undefined {
    const stored = this.get(item);
    return stored === undefined ? undefined : this.#asReply(stored)[0];
  }

  keepReply(item: string, report: Report | null): void {
    this.keep(item, [report, this.#root.highestTime, ++this.#root.keys] satisfies Reply);
    this.#dropExpired(pageOf(item));
  }

  #asReply(stored: unknown): Reply {
    return Array.isArray(stored)
      ? (stored as Reply)
      : [stored as Report | null, this.#root.upgradedAt ?? 0, 0];
  }

  #dropExpired(name: string): void {
    const [page, { highestTime, keys }] = [this.#page(name), this.#root];
    for (const item of Object.keys(page).filter((item) => item.startsWith("reply "))) {
      const [, time, number] = this.#asReply(page[item]);
      if (time >= highestTime - KEY_DAYS * MILLISECONDS_A_DAY && number > keys - MAX_KEYS) continue;
      delete page[item];
      this.#changed.add(name);
    }
  }

  #page(name: string): Page {
    let page = this.#pages.get(name);
    if (!page) {
      const text = this.#found[name];
      page = text === undefined ? {} : unpack<Page>(name, text);
      if ((text && checksumOf(text)) !== this.#root.pages[name]) {
        throw damaged(name, text ? "it is not the one that the ledger knows" : "it is missing");
      }
      this.#pages.set(name, page);
    }
    return page;
  }

  #written(): Record<string, string> {
    const written: Record<string, string> = {};
    for (const name of this.#changed) {
      const text = pack(this.#page(name));
      written[name] = text;
      this.#root.pages[name] = checksumOf(text);
    }
    if (this.#root.accounts.length === 0) return written;
    if (JSON.stringify(this.#root) !== this.#before) written[LEDGER] = pack(this.#root);
    if (this.#found[CREATED] === undefined) written[CREATED] = pack(true);
    return written;
  }
}

export function memoItem(protocolId: string, index: number): string {
  return `memo ${protocolId} ${index}`;
}

/** Only a key's hash is kept, since an app may build its keys from anything. */
export function replyItem(protocolId: string, key: string): string {
  // Quoting keeps lone surrogates apart, which UTF-8 alone would not.
  return `reply ${protocolId} ${digest(JSON.stringify(key)).slice(0, 32)}`;
}

export function replaced(): Error {
  return damaged(LEDGER, "it was removed or replaced while in use");
}

function pageOf(item: string): string {
  return `page-${digest(item).slice(0, 2)}`;
}

function emptyRoot(): Root {
  return { highestTime: 0, startedAt: 0, offsets: [0], accounts: [], pages: {}, keys: 0 };
}

function readRoot(text: string): Root {
  const root = unpack<Root>(LEDGER, text);
  if (root.offsets !== undefined) return root;
  // Format 1 kept only the clock's latest period, and not its length. Any later one opens after its first instant.
  for (const account of root.accounts) {
    const latest = account.clockSlots as unknown as Slots | undefined;
    account.clockSlots = latest ? [latest] : [];
    if (!latest) continue;
    const opensAt = latest[0] * MILLISECONDS_A_DAY;
    account.turn = { opensAt, closesAt: opensAt + 1, used: latest[1] };
  }
  const startedAt = Math.min(
    root.highestTime,
    ...root.accounts.map(({ spends }) => spends[0]?.[0] ?? Infinity),
  );
  return { ...emptyRoot(), ...root, startedAt, upgradedAt: root.highestTime };
}
