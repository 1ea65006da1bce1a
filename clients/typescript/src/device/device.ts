/** The client: turns one check-in or answer into one report, within the device's report cap and budgets. */

import type { Answer } from "../alphabets/question.js";
import { isWhole, shown } from "../checks.js";
import { InvalidInput } from "../errors.js";
import type { Payload, Truth } from "../mechanisms/mechanism.js";
import { Fraction } from "../numbers/fraction.js";
import { Protocol } from "../protocol/protocol.js";
import { randomId, secureSource } from "../random.js";
import type { Storage } from "../storage/storage.js";
import { type Day, dayAt, dayText, isDay, periodStart, readDay } from "./calendar.js";
import type { Account, Balance } from "./ledger.js";
import { memoItem, replaced, replyItem, State } from "./state.js";

export type PlainReport = Payload & {
  protocol_id: string;
  report_date: string;
  report_id: string;
  fingerprint: string;
  device_id?: string;
  sealed?: never;
};

/** The report of a shuffled protocol. It goes to the shuffler, and never straight to the analyst. */
export interface SealedReport {
  protocol_id: string;
  report_date: string;
  sealed: string;
  value?: never;
  bits?: never;
  report_id?: never;
  fingerprint?: never;
}

export type Report = PlainReport | SealedReport;
export type Key = string | number | bigint;

export interface DeviceOptions {
  /** The time now, as `Date.now` gives it or as a Date. */
  clock?: () => number | Date;
  /** Links a device's reports. They carry one only if it is given here. */
  deviceId?: string;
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
    await State.verify(storage);
    await State.update(storage, [], ({ ledger }) => ledger.register(protocol));
    return new Device(protocol, storage, { ...options });
  }

  private constructor(protocol: Protocol, storage: Storage, options: DeviceOptions) {
    this.protocol = protocol;
    this.#storage = storage;
    this.#options = options;
  }

  /**
   * The report of a check-in on the UTC date `day`, or null when over the cap or sampled out.
   *
   * Repeating a `key` gives what it gave before, at no cost. Throws BudgetExhausted, and changes nothing, when
   * a budget cannot pay.
   */
  async report(lat: number, lon: number, day: Day, key?: Key | null): Promise<Report | null> {
    return this.#send(this.protocol.encode(lat, lon), readDay(day), key);
  }

  /**
   * As `report`, for a label, a number, a list of ticked labels, or a place: an H3 id or `[lat, lon]`.
   *
   * A question with several parts takes one value for each, in a list or in an object by part name.
   */
  async answer(value: Answer, day: Day, key?: Key | null): Promise<Report | null> {
    return this.#send(this.protocol.encodeAnswer(value), readDay(day), key);
  }

  /** The epsilon that this device has ever spent, under all protocols. */
  spent(): Promise<number> {
    return this.#update([], ({ ledger }) => ledger.spent().toNumber());
  }

  /** Every budget that binds this device, with what has been spent in its current window. */
  balances(): Promise<Balance[]> {
    return this.#update([], ({ ledger }) => ledger.balances(ledger.now(this.#clockTime())));
  }

  /** The most that every budget can still pay now; Infinity when there is no budget. */
  async remaining(): Promise<number> {
    return Math.min(...(await this.balances()).map(({ remaining }) => remaining));
  }

  async #send(truth: Truth, day: number, key: unknown): Promise<Report | null> {
    const { id, rules } = this.protocol;
    const reply = key === undefined || key === null ? undefined : replyItem(id, checkKey(key));
    const memo = rules.memoEpsilon === undefined ? undefined : memoItem(id, truth as number);
    // An update cannot wait, and sealing must. An envelope that the rules then hold back never leaves this call.
    const envelope = rules.crowd && (await this.#seal(truth, day));
    const items = [reply, memo].filter((item) => item !== undefined);
    const report = await this.#update(items, (state, account) => {
      const earlier = reply === undefined ? undefined : state.get<Report | null>(reply);
      if (earlier !== undefined) return earlier;
      const isAllowed = this.#pay(state, account, day, memo);
      const made = isAllowed ? (envelope ?? this.#plain(this.#draw(state, truth, memo), day)) : null;
      if (reply !== undefined) state.keep(reply, made);
      return made;
    });
    // The spend is stored by now, so the report may leave.
    const { deviceId } = this.#options;
    return report && deviceId !== undefined ? { ...(report as PlainReport), device_id: deviceId } : report;
  }

  /** Applies the cap, the budgets and sampling, in that order. True if a report is to be made. */
  #pay(state: State, account: Account, day: number, memo: string | undefined): boolean {
    const { ledger } = state;
    const { cap, sampleRate } = this.protocol.rules;
    const now = ledger.now(this.#clockTime());
    ledger.advance(now);
    if (!ledger.takeSlot(account, cap, now, day)) return false;
    const isFree = memo !== undefined && state.get(memo) !== undefined;
    // A refusal undoes the whole update, and so frees the slot again.
    if (!isFree) ledger.checkBudgets(account, now);
    if (!secureSource().coin(Fraction.of(sampleRate))) return false;
    if (!isFree) ledger.spend(account, now);
    return true;
  }

  #draw(state: State, truth: Truth, memo: string | undefined): Payload {
    if (memo === undefined) return this.protocol.randomize(truth);
    if (state.get(memo) === undefined) state.keep(memo, this.protocol.memoize(truth as number));
    return this.protocol.replay(state.get(memo) as Payload);
  }

  #plain(payload: Payload, day: number): PlainReport {
    const { id, fingerprint } = this.protocol;
    return { protocol_id: id, report_date: dayText(day), ...payload, report_id: randomId(), fingerprint };
  }

  /** Anything that differed between the envelopes of a period would split the crowd. */
  async #seal(truth: Truth, day: number): Promise<SealedReport> {
    const { protocol } = this;
    const firstDay = dayText(periodStart(day, protocol.rules.cap?.period ?? "day"));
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

  #clockTime(): number {
    const reading: unknown = (this.#options.clock ?? Date.now)();
    const time = reading instanceof Date ? reading.getTime() : reading;
    if (typeof time === "number" && isDay(dayAt(time))) return Math.floor(time);
    throw new InvalidInput(
      `The clock gave ${shown(reading)}. It must give milliseconds since 1970, or a Date.`,
    );
  }
}

function checkKey(key: unknown): string {
  if ((typeof key === "string" && key !== "") || isWhole(key)) return String(key);
  throw new InvalidInput(`key must be an integer, or text that is not empty, not ${shown(key)}.`);
}
