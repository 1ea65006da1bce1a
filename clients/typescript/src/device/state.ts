/**
 * A device's state in storage: the entry `ledger`, and up to 256 pages of stored answers and replies.
 *
 * A report touches only the pages that it needs, so its cost hardly grows with the device's past. The ledger
 * holds each page's checksum, so a page that is missing or stale is noticed. The entry `created` does the same
 * for a missing ledger.
 */

import { digest } from "../hash.js";
import { checksumOf, damaged, pack, unpack } from "../storage/record.js";
import type { Storage, Texts } from "../storage/storage.js";
import { Ledger, type StoredLedger } from "./ledger.js";

const LEDGER = "ledger";
const CREATED = "created";

interface Root extends StoredLedger {
  pages: Record<string, string | undefined>;
}

type Page = Record<string, unknown>;

/** The state inside one update. */
export class State {
  readonly ledger: Ledger;
  readonly #root: Root;
  readonly #found: Texts;
  readonly #pages = new Map<string, Page>();
  readonly #changed = new Set<string>();

  /** Runs `work` on the state and the named items, and stores what it changed. If it throws, nothing changes. */
  static update<T>(storage: Storage, items: readonly string[], work: (state: State) => T): Promise<T> {
    return State.#run(storage, items.map(pageOf), work);
  }

  /** Reads every page, so that damage shows when a device opens. */
  static async verify(storage: Storage): Promise<void> {
    const pages = await State.#run(storage, [], (state) => Object.keys(state.#root.pages));
    await State.#run(storage, pages, (state) => pages.map((name) => state.#page(name)));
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
    this.#root = found[LEDGER] === undefined ? emptyRoot() : unpack(LEDGER, found[LEDGER]);
    this.ledger = new Ledger(this.#root);
  }

  get<T>(item: string): T | undefined {
    return this.#page(pageOf(item))[item] as T | undefined;
  }

  keep(item: string, value: unknown): void {
    this.#page(pageOf(item))[item] = value;
    this.#changed.add(pageOf(item));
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
    const ledger = pack(this.#root);
    if (ledger !== this.#found[LEDGER]) written[LEDGER] = ledger;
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
  return { highestTime: 0, accounts: [], pages: {} };
}
