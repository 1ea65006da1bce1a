/**
 * The device's own time, which never runs backwards, whatever its clock does.
 *
 * It is the clock's reading plus an offset. When the clock falls far behind, a new offset lets the time go on
 * from where it stood. Earlier offsets are kept, so a clock that flips between two settings moves it only once.
 */

import { MILLISECONDS_A_DAY } from "../protocol/calendar.js";

/** A clock that was never set starts in 1970, 1980, 2000 or 2001. */
export const EARLIEST_SET_CLOCK = Date.UTC(2001, 6, 1);
/** How far behind a clock may be for the device to wait until it has caught up. */
const WAIT = MILLISECONDS_A_DAY;
/** A reading from before the device's first is more likely to be the wrong one. */
const WAIT_BEFORE_FIRST_READING = 14 * MILLISECONDS_A_DAY;
const MAX_OFFSETS = 8;

export interface Timeline {
  highestTime: number;
  /** The first reading of the clock, and 0 until there is one. */
  startedAt: number;
  offsets: number[];
}

/** A reading of the clock, and the device's time at it. */
export interface Moment {
  reading: number;
  offset: number;
  time: number;
}

export function momentAt({ highestTime, startedAt, offsets }: Timeline, reading: number): Moment {
  const gap = (offset: number) => Math.abs(reading + offset - highestTime);
  let offset = offsets.reduce((best, each) => (gap(each) < gap(best) ? each : best));
  const wait = reading >= startedAt ? WAIT : WAIT_BEFORE_FIRST_READING;
  if (reading + offset < highestTime - wait) offset = highestTime - reading;
  return { reading, offset, time: Math.max(reading + offset, highestTime) };
}

/** Whether a new offset is the first, and for a clock that has come back to a time that it had passed. */
export function isFirstReturn({ startedAt, offsets }: Timeline, { reading }: Moment): boolean {
  return offsets.length === 1 && reading >= startedAt;
}

export function moveTo(timeline: Timeline, { reading, offset, time }: Moment): void {
  timeline.highestTime = time;
  timeline.startedAt ||= reading;
  timeline.offsets = Array.from(new Set([...timeline.offsets, offset])).slice(-MAX_OFFSETS);
}
