/** The report cap. The clock's period bounds what the device sends, and the day's period what the server counts. */

import type { Rules } from "../protocol/rules.js";
import type { Account, Slots, Turn } from "./ledger.js";
import type { Moment } from "./timeline.js";

const MAX_SLOTS = 400;

export function isOverCap(account: Account, rules: Rules, now: Moment, day: number): boolean {
  if (!rules.cap) return false;
  const { turn, slots } = usesOf(account, rules, now, day);
  return Math.max(turn.used, ...slots.map(([list, start]) => usedIn(list, start))) >= rules.cap.reports;
}

export function useCap(account: Account, rules: Rules, now: Moment, day: number): void {
  if (!rules.cap) return;
  const { turn, slots } = usesOf(account, rules, now, day);
  account.turn = { ...turn, used: turn.used + 1 };
  for (const [list, start] of slots) {
    const others = list.filter(([other]) => other !== start).sort(([a], [b]) => a - b);
    list.splice(0, list.length, ...others.slice(1 - MAX_SLOTS), [start, usedIn(list, start) + 1]);
  }
}

/** Turns never overlap in the device's time, so two settings of a clock share one allowance. */
function usesOf(account: Account, { cap, calendar }: Rules, now: Moment, day: number) {
  const period = cap?.period ?? "day";
  const [first, next] = calendar.periodAt(now.reading, period);
  const opensAt = calendar.startOf(first) + now.offset;
  const turn: Turn =
    account.turn && opensAt < account.turn.closesAt
      ? account.turn
      : { opensAt, closesAt: calendar.startOf(next) + now.offset, used: 0 };
  const slots: [Slots[], number][] = [
    [account.clockSlots, first],
    [account.dateSlots, calendar.periodStart(day, period)],
  ];
  return { turn, slots };
}

function usedIn(list: readonly Slots[], periodStart: number): number {
  return list.find(([start]) => start === periodStart)?.[1] ?? 0;
}
