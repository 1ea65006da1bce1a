/** The client: turns one check-in or answer into one report, within the device's report cap and budgets. */

import type { Answer } from "../alphabets/question.js";
import { isWhole, shown } from "../checks.js";
import { BudgetExhausted, InvalidInput, Unsupported } from "../errors.js";
import type { Truth } from "../mechanisms/mechanism.js";
import { type Day, dayAt, dayText, isDay, PERIOD_DAYS } from "../protocol/calendar.js";
import { Protocol } from "../protocol/protocol.js";
import type { Storage } from "../storage/storage.js";
import { Call } from "./call.js";
import { discardHeld, handOver, type Keep } from "./held.js";
import type { Account, Balance } from "./ledger.js";
import { noteOpened } from "./opened.js";
import { type Report, type SealedReport, signed } from "./report.js";
import { memoItem, replaced, replyItem, State } from "./state.js";
import { EARLIEST_SET_CLOCK } from "./timeline.js";

export type Key = string | number | bigint;

export interface DeviceOptions {
  /** The time now, as `Date.now` gives it or as a Date. */
  clock?: () => number | Date;
  /** Links a device's reports. They carry one only if it is given here. */
  deviceId?: string;
  /** States that the storage is never wiped, although it makes no such promise, as in an installed app. */
  durable?: boolean;
}

/** Reports under one protocol. Give all of a device's protocols the same storage, and so one ledger. */
export class Device {
  readonly protocol: Protocol;
  readonly #storage: Storage;
  readonly #options: DeviceOptions;

  static async open(protocol: Protocol, storage: Storage, options: DeviceOptions = {}): Promise<Device> {
    if (!(protocol instanceof Protocol)) {
      throw new InvalidInput(
        `A device needs a Protocol, not ${shown(protocol)}. Use await Protocol.parse(text).`,
      );
    }
    if (typeof storage?.update !== "function") {
      throw new InvalidInput(
        "A device needs storage, such as indexedDbStorage() or keyValueStorage(AsyncStorage).",
      );
    }
    const { deviceId } = options;
    if (deviceId !== undefined && !(typeof deviceId === "string" && deviceId.trim())) {
      throw new InvalidInput(`deviceId must be text that is not blank, not ${shown(deviceId)}.`);
    }
    if (deviceId !== undefined && protocol.rules.crowd) {
      throw new InvalidInput(
        `Protocol ${protocol.id} is shuffled, and a deviceId would undo that. Leave it out.`,
      );
    }
    if (options.durable !== true) checkLasts(protocol, storage);
    await State.verify(storage);
    await State.update(storage, [], ({ ledger }) => ledger.register(protocol));
    const device = new Device(protocol, storage, { ...options });
    noteOpened(storage, protocol, () => device.#reading());
    return device;
  }

  private constructor(protocol: Protocol, storage: Storage, options: DeviceOptions) {
    this.protocol = protocol;
    this.#storage = storage;
    this.#options = options;
  }

  /**
   * The report of a check-in on the protocol's date `day`, or null when over the cap or sampled out.
   *
   * Under a random pick it is the held report of an earlier period, if one is due. Repeating a `key` gives what
   * it gave before, at no cost. Throws BudgetExhausted, and spends nothing, when a budget cannot pay.
   */
  async report(lat: number, lon: number, day: Day, key?: Key | null): Promise<Report | null> {
    return this.#send(this.protocol.encode(lat, lon), day, key);
  }

  /**
   * As `report`, for a label, a number, a list of ticked labels, or a place: an H3 id or `[lat, lon]`.
   *
   * A question with several parts takes one value for each, in a list or in an object by part name.
   */
  async answer(value: Answer, day: Day, key?: Key | null): Promise<Report | null> {
    return this.#send(this.protocol.encodeAnswer(value), day, key);
  }

  /**
   * Hands over the held reports whose period has ended, each once. An outbox on the same storage does it for you.
   *
   * `keep` is awaited with each before the device forgets it, so that a crash in between loses none.
   */
  async due(keep?: Keep): Promise<Report[]> {
    return handOver(this.#storage, this.#reading(), this.#isOwn, keep);
  }

  /** Forgets a held report without sending it, as when a user opts out. No budget is restored. */
  discardHeld(): Promise<void> {
    return discardHeld(this.#storage, this.#isOwn);
  }

  /** The epsilon that this device has ever spent, under all protocols. */
  spent(): Promise<number> {
    return this.#update([], ({ ledger }) => ledger.spent().toNumber());
  }

  /** Every budget that binds this device, with what has been spent in its current window. */
  balances(): Promise<Balance[]> {
    return this.#update([], ({ ledger }) => ledger.balances(ledger.momentAt(this.#reading()).time));
  }

  /** The most that every budget can still pay now; Infinity when there is no budget. */
  async remaining(): Promise<number> {
    return Math.min(...(await this.balances()).map(({ remaining }) => remaining));
  }

  readonly #isOwn = (report: Report) => report.protocol_id === this.protocol.id;

  async #send(truth: Truth, givenDay: Day, key: unknown): Promise<Report | null> {
    const { protocol } = this;
    const { id, rules } = protocol;
    const { deviceId } = this.#options;
    const day = rules.calendar.readDay(givenDay);
    const reply = key === undefined || key === null ? undefined : replyItem(id, checkKey(key));
    const memo = rules.memoEpsilon === undefined ? undefined : memoItem(id, truth as number);
    // An update cannot wait, and sealing must. An envelope that the rules then hold back never leaves this call.
    const envelope = rules.crowd && (await this.#seal(truth, day));
    const given = { protocol, truth, day, memo, envelope, deviceId };
    const outcome = await this.#updateWithHeld([reply, memo], (state, account) => {
      const earlier = reply === undefined ? undefined : state.reply(reply);
      if (earlier !== undefined) return earlier;
      const reading = this.#reading();
      if (reading < EARLIEST_SET_CLOCK) return null;
      const now = state.ledger.readClock(reading);
      try {
        const made = new Call(given, state, account, now).reply();
        state.ledger.advance(now);
        if (reply !== undefined) state.keepReply(reply, made);
        return made;
      } catch (error) {
        // It is thrown after the update, or a clock that came back would stay unnoticed.
        if (error instanceof BudgetExhausted) return error;
        throw error;
      }
    });
    if (outcome instanceof BudgetExhausted) throw outcome;
    // The spend is stored by now, so the report may leave.
    return outcome && signed(outcome, deviceId);
  }

  /** An update must name its items beforehand, and only the ledger knows the held report's stored answer. */
  async #updateWithHeld<T>(
    items: readonly (string | undefined)[],
    work: (state: State, account: Account) => T,
  ): Promise<T> {
    const named = items.filter((item) => item !== undefined);
    const outcome = await this.#update(named, (state, account) => {
      const missing = account.held?.newMemo;
      return missing === undefined || named.includes(missing)
        ? { result: work(state, account) }
        : { missing };
    });
    return outcome.missing === undefined
      ? outcome.result
      : this.#updateWithHeld([...named, outcome.missing], work);
  }

  /** Anything that differed between the envelopes of a period would split the crowd. */
  async #seal(truth: Truth, day: number): Promise<SealedReport> {
    const { protocol } = this;
    const firstDay = dayText(protocol.rules.calendar.periodStart(day, protocol.rules.cap?.period ?? "day"));
    const sealed = await protocol.seal(protocol.randomize(truth).value as number, firstDay);
    return { protocol_id: protocol.id, report_date: firstDay, sealed };
  }

  #update<T>(items: readonly string[], work: (state: State, account: Account) => T): Promise<T> {
    return State.update(this.#storage, items, (state) => {
      const account = state.ledger.account(this.protocol.id);
      if (account?.fingerprint !== this.protocol.fingerprint) throw replaced();
      return work(state, account);
    });
  }

  #reading(): number {
    const reading: unknown = (this.#options.clock ?? Date.now)();
    const time = reading instanceof Date ? reading.getTime() : reading;
    if (typeof time === "number" && isDay(dayAt(time))) return Math.floor(time);
    throw new InvalidInput(
      `The clock gave ${shown(reading)}. It must give milliseconds since 1970, or a Date.`,
    );
  }
}

/** Storage that is wiped within a cap's period or a budget's window would start them afresh, in silence. */
function checkLasts(
  { id, rules: { cap, budget, memoEpsilon } }: Protocol,
  { lastsDays = Infinity }: Storage,
): void {
  const rules: [name: string, days: number][] = [
    ["stored answers", memoEpsilon === undefined ? 0 : Infinity],
    [`${budget?.days}-day budget`, budget?.days ?? 0],
    [`cap for each ${cap?.period}`, cap ? PERIOD_DAYS[cap.period] : 0],
  ];
  const [name] = rules.find(([, days]) => days > lastsDays) ?? [];
  if (name === undefined) return;
  throw new Unsupported(
    `This storage may be wiped after ${lastsDays} days without a visit, which would reset the ${name} of ` +
      `protocol ${id}. Use a protocol with a daily or weekly cap, or pass { durable: true } if your app's ` +
      "storage is never wiped.",
  );
}

function checkKey(key: unknown): string {
  if ((typeof key === "string" && key !== "") || isWhole(key)) return String(key);
  throw new InvalidInput("key must be an integer, or text that is not empty.");
}
