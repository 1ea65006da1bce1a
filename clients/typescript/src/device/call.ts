/** What a device does with one answer: the cap, the pick, the budgets, sampling and stored answers. */

import { BudgetExhausted } from "../errors.js";
import type { Payload, Truth } from "../mechanisms/mechanism.js";
import { Fraction } from "../numbers/fraction.js";
import { dayText } from "../protocol/calendar.js";
import type { Protocol } from "../protocol/protocol.js";
import { randomId, secureSource } from "../random.js";
import { isOverCap, useCap } from "./cap.js";
import { type Account, dueReport } from "./ledger.js";
import type { Report, SealedReport } from "./report.js";
import type { State } from "./state.js";
import type { Moment } from "./timeline.js";

export interface Given {
  protocol: Protocol;
  truth: Truth;
  day: number;
  /** The item of the stored answer, under memoization. */
  memo: string | undefined;
  /** Made beforehand, under shuffling. */
  envelope: SealedReport | undefined;
  deviceId: string | undefined;
}

/** One answer, on one of the protocol's days. A refusal is thrown before anything is changed. */
export class Call {
  readonly #given: Given;
  readonly #state: State;
  readonly #account: Account;
  readonly #now: Moment;

  constructor(given: Given, state: State, account: Account, now: Moment) {
    this.#given = given;
    this.#state = state;
    this.#account = account;
    this.#now = now;
  }

  reply(): Report | null {
    const account = this.#account;
    if (this.#given.protocol.rules.pick === "first")
      return this.#admit(!this.#hasMemo()) ? this.#draw() : null;
    const ended = dueReport(account, this.#now) ?? null;
    if (ended) account.held = undefined;
    try {
      this.#hold();
    } catch (error) {
      // A report that is due is paid for, and must not wait for the budget.
      if (!(ended && error instanceof BudgetExhausted)) throw error;
    }
    return ended;
  }

  /** Applies the cap, the budgets and sampling, in that order. True if a report is to be made. */
  #admit(mustPay: boolean): boolean {
    const { protocol, day } = this.#given;
    const [{ ledger }, account, now] = [this.#state, this.#account, this.#now];
    if (isOverCap(account, protocol.rules, now, day)) return false;
    if (mustPay) ledger.checkBudgets(account, now.time);
    useCap(account, protocol.rules, now, day);
    if (!secureSource().coin(Fraction.of(protocol.rules.sampleRate))) return false;
    if (mustPay) ledger.spend(account, now.time);
    return true;
  }

  /**
   * The k-th answer of a period replaces the held one with probability 1 / k, so each is as likely.
   *
   * A replaced report never leaves, and neither does a stored answer that was drawn for it. So one payment
   * covers the period.
   */
  #hold(): void {
    const { protocol, day, memo, deviceId } = this.#given;
    const [{ ledger }, account, { time }] = [this.#state, this.#account, this.#now];
    const periodStart = protocol.rules.calendar.periodStart(day, protocol.rules.cap?.period ?? "day");
    const { held } = account;
    const isNew = !this.#hasMemo() || held?.newMemo === memo;
    if (held) {
      if (held.periodStart !== periodStart) return;
      const mustPay = isNew && !held.isPaid;
      if (mustPay) ledger.checkBudgets(account, time);
      if (secureSource().below(++held.answers) !== 0) return;
      if (mustPay) ledger.spend(account, time);
      if (held.newMemo !== undefined) this.#state.forget(held.newMemo);
    } else if (!this.#admit(isNew)) {
      return;
    }
    account.held = {
      report: this.#draw(),
      deviceId,
      periodStart,
      answers: held?.answers ?? 1,
      isPaid: isNew || held?.isPaid === true,
      newMemo: isNew ? memo : undefined,
    };
  }

  #hasMemo(): boolean {
    const { memo } = this.#given;
    return memo !== undefined && this.#state.get(memo) !== undefined;
  }

  #draw(): Report {
    const { protocol, day, envelope } = this.#given;
    if (envelope) return envelope;
    const { id, fingerprint } = protocol;
    return {
      protocol_id: id,
      report_date: dayText(day),
      ...this.#payload(),
      report_id: randomId(),
      fingerprint,
    };
  }

  #payload(): Payload {
    const { protocol, truth, memo } = this.#given;
    if (memo === undefined) return protocol.randomize(truth);
    if (!this.#hasMemo()) this.#state.keep(memo, protocol.memoize(truth as number));
    return protocol.replay(this.#state.get(memo) as Payload);
  }
}
