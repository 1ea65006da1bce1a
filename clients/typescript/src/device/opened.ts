/** What an outbox learns from the devices that this program has opened on its storage. */

import { Calendar } from "../protocol/calendar.js";
import type { Protocol } from "../protocol/protocol.js";
import type { Storage } from "../storage/storage.js";

interface Opened {
  clock: () => number;
  /** Those of the shuffled protocols, by id. */
  calendars: Map<string, Calendar>;
}

const opened = new WeakMap<Storage, Opened>();

export function noteOpened(storage: Storage, { id, rules }: Protocol, clock: () => number): void {
  const calendars = opened.get(storage)?.calendars ?? new Map();
  if (rules.crowd) calendars.set(id, rules.calendar);
  opened.set(storage, { clock, calendars });
}

export function readingOf(storage: Storage): number {
  return (opened.get(storage)?.clock ?? Date.now)();
}

/** The next midnight at which a shuffled batch may close. */
export function nextMidnight(storage: Storage, now: number): number {
  const calendars = [new Calendar(), ...(opened.get(storage)?.calendars.values() ?? [])];
  return Math.min(...calendars.map((calendar) => calendar.startOf(calendar.dayAt(now) + 1)));
}
