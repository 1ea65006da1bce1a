/**
 * What a device has spent, and which slots of its caps it has used, under all of its protocols.
 *
 * Amounts are exact fractions of their decimal text: in floating point, three reports at 0.1 would not fit a
 * budget of 0.3. Times are milliseconds since 1970.
 */

import { BudgetExhausted, InvalidInput } from "../errors.js";
import { Fraction } from "../numbers/fraction.js";
import type { Protocol } from "../protocol/protocol.js";
import type { Rules } from "../protocol/rules.js";
import { dayAt, MILLISECONDS_A_DAY, periodStart } from "./calendar.js";

/** One protocol's budget, and what all protocols together have spent in the window that ends now. */
export interface Balance {
  protocolId: string;
  budget: number;
  budgetDays: number;
  spent: number;
  remaining: number;
}

type Slots = [periodStart: number, used: number];

/** One protocol's part of the ledger, as it is stored. */
export interface Account {
  id: string;
  fingerprint: string;
  price: number;
  budget?: Rules["budget"];
  /** Oldest first. */
  spends: [time: number, count: number][];
  /** The slots used in the clock's latest period. The clock never goes back, so no other is needed. */
  clockSlots?: Slots;
  /** The slots used in each period of report dates. */
  dateSlots: Slots[];
}

export interface StoredLedger {
  highestTime: number;
  accounts: Account[];
}

export class Ledger {
  readonly #stored: StoredLedger;

  constructor(stored: StoredLedger) {
    this.#stored = stored;
  }

  /** From now on the protocol's budget limits the spend of every protocol. */
  register({ id, fingerprint, rules: { price, budget } }: Protocol): void {
    const known = this.account(id);
    if (!known) {
      this.#stored.accounts.push({ id, fingerprint, price, budget, spends: [], dateSlots: [] });
    } else if (known.fingerprint !== fingerprint) {
      throw new InvalidInput(
        `This device knows protocol ${id} with fingerprint ${known.fingerprint}, not ${fingerprint}. ` +
          "A protocol never changes: give the new one its own id.",
      );
    }
  }

  account(protocolId: string): Account | undefined {
    return this.#stored.accounts.find(({ id }) => id === protocolId);
  }

  /** The clock's highest time so far, so that setting it back refills nothing. */
  now(clockTime: number): number {
    return Math.max(clockTime, this.#stored.highestTime);
  }

  advance(now: number): void {
    this.#stored.highestTime = now;
    for (const account of this.#stored.accounts) this.#fold(account, now);
  }

  /** A spend stops counting when it is exactly as old as the window. */
  spent(after = -Infinity): Fraction {
    return this.#stored.accounts.reduce((total, { price, spends }) => {
      const count = spends.reduce((sum, [time, n]) => (time > after ? sum + n : sum), 0);
      return total.plus(Fraction.of(price).times(count));
    }, Fraction.of(0));
  }

  balances(now: number): Balance[] {
    return this.#windows(now).map(({ id, epsilon, days, spent, left }) => ({
      protocolId: id,
      budget: epsilon,
      budgetDays: days,
      spent: spent.toNumber(),
      remaining: left.toNumber(),
    }));
  }

  checkBudgets({ price }: Account, now: number): void {
    const short = this.#windows(now).find(({ left }) => Fraction.of(price).exceeds(left));
    if (short) {
      throw new BudgetExhausted(
        `This report costs ${price}, and the budget of protocol ${short.id} (${short.epsilon} in any ` +
          `${short.days}-day window) has ${short.left.toNumber()} left. Nothing was spent.`,
      );
    }
  }

  spend(account: Account, now: number): void {
    account.spends.push([now, 1]);
  }

  /**
   * Uses a slot of the cap if there is one. The clock's period bounds what the device sends, and the day's
   * period what the server counts.
   */
  takeSlot(account: Account, cap: Rules["cap"], now: number, day: number): boolean {
    if (!cap) return true;
    const [ofClock, ofDate] = [periodStart(dayAt(now), cap.period), periodStart(day, cap.period)];
    const byClock: Slots = account.clockSlots?.[0] === ofClock ? account.clockSlots : [ofClock, 0];
    const byDate: Slots = account.dateSlots.find(([start]) => start === ofDate) ?? [ofDate, 0];
    if (Math.max(byClock[1], byDate[1]) >= cap.reports) return false;
    if (byDate[1] === 0) account.dateSlots.push(byDate);
    account.clockSlots = byClock;
    byClock[1]++;
    byDate[1]++;
    return true;
  }

  #windows(now: number) {
    const windows = this.#stored.accounts.flatMap(({ id, budget }) => {
      if (!budget) return [];
      const spent = this.spent(now - budget.days * MILLISECONDS_A_DAY);
      // Spend from before a budget was registered may exceed it.
      const left = spent.exceeds(budget.epsilon) ? Fraction.of(0) : Fraction.of(budget.epsilon).minus(spent);
      return { id, ...budget, spent, left };
    });
    return windows.sort((a, b) => (a.id < b.id ? -1 : 1));
  }

  /**
   * Merges each day's spends that have left every window, at the time of the day's last. A longer budget
   * that is registered later still counts them: for up to a day more than it must, and never for less.
   */
  #fold(account: Account, now: number): void {
    const longest = Math.max(0, ...this.#stored.accounts.map(({ budget }) => budget?.days ?? 0));
    const folded: Account["spends"] = [];
    for (const spend of account.spends) {
      const [time, count] = spend;
      const last = folded[folded.length - 1];
      if (last && dayAt(last[0]) === dayAt(time) && time <= now - longest * MILLISECONDS_A_DAY) {
        folded[folded.length - 1] = [time, last[1] + count];
      } else {
        folded.push(spend);
      }
    }
    account.spends = folded;
  }
}
