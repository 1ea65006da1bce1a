/**
 * What every mechanism offers, and the two families that they fall into.
 *
 * A report supports the device's own cell with probability p, and any other given cell with probability q.
 */

import { isIndex } from "../checks.js";
import { InvalidInput } from "../errors.js";
import { expAtMost } from "../numbers/bounds.js";
import type { Fraction } from "../numbers/fraction.js";
import type { RandomSource } from "../random.js";

export type Payload = { value: number; bits?: never } | { bits: number[]; value?: never };
/** A true cell's index, or under `max_ticks` a list of them. */
export type Truth = number | readonly number[];

export interface Rates {
  readonly p: Fraction;
  readonly q: Fraction;
}

export interface Mechanism extends Rates {
  randomize(truth: Truth, source: RandomSource): Payload;
  /** Whether the mechanism can give this payload. The warehouse rejects any other. */
  accepts(payload: Payload): boolean;
}

export function checkIndex(index: unknown, size: number): number {
  if (isIndex(index, size)) return index;
  throw new InvalidInput(`A cell index must be a whole number from 0 to ${size - 1}.`);
}

/**
 * Makes each report that supports the true cell e^epsilon times as likely as each that does not.
 *
 * That is a mixture: with probability `keep` a uniform supporting report, and otherwise a uniform report of
 * any kind. `one` and `two` are the shares of all reports that support one given cell, and two given cells.
 */
export function weighted(epsilon: number, one: Fraction, two: Fraction): Rates & { keep: Fraction } {
  const odds = expAtMost(epsilon).minus(1).times(one);
  const keep = odds.over(odds.plus(1));
  const byChance = keep.complement().times(one);
  return { keep, p: keep.plus(byChance), q: keep.times(two).over(one).plus(byChance) };
}

/** Sets each cell's bit independently: a true cell's with probability p, the others' with q. */
export function drawBits(
  trueCells: readonly number[],
  size: number,
  rates: Rates,
  source: RandomSource,
): Payload {
  const isTrue = new Uint8Array(size);
  for (const cell of trueCells) isTrue[cell] = 1;
  const bits = [];
  for (let cell = 0; cell < size; cell++) {
    if (source.coin(isTrue[cell] ? rates.p : rates.q)) bits.push(cell);
  }
  return { bits };
}

/** Whether these are cells in strictly ascending order, and `count` of them if that is given. */
export function areBits(bits: unknown, size: number, count?: number): boolean {
  return (
    Array.isArray(bits) &&
    (count === undefined || bits.length === count) &&
    Array.from(bits).every((cell, i) => isIndex(cell, size) && cell > (bits[i - 1] ?? -1))
  );
}
