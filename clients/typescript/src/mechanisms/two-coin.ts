/**
 * Two coins: the first says whether to answer truthfully, and otherwise the second gives the answer.
 *
 * They are tossed for each cell's bit, or once for a yes/no question (`yes_index`).
 */

import { checkFinite, checkInteger } from "../checks.js";
import { InvalidInput } from "../errors.js";
import { logAtLeast } from "../numbers/bounds.js";
import { Fraction } from "../numbers/fraction.js";
import { areBits, checkIndex, drawBits, type Mechanism, type Rates, type Truth } from "./mechanism.js";

/** The stored epsilon is never below that of the coins, and above it by no more than this. */
const EPSILON_SLACK = 1e-9;

interface Settings {
  truth_probability?: number;
  yes_probability?: number;
  yes_index?: number;
  max_ticks?: number;
}

export function twoCoin(epsilon: number, size: number, settings: Settings): Mechanism {
  const truth = checkCoin("truth_probability", settings.truth_probability);
  const q = truth.complement().times(checkCoin("yes_probability", settings.yes_probability));
  const rates = { p: truth.plus(q), q };
  const { yes_index: yes, max_ticks: maxTicks } = settings;
  if (yes !== undefined) {
    if (maxTicks !== undefined) throw new InvalidInput("yes_index and max_ticks exclude each other.");
    checkInteger("yes_index", yes, 0, 1);
    checkCost(epsilon, rates, 1, 0);
    return {
      ...rates,
      randomize: (index, source) => ({
        bits: [source.coin(checkIndex(index, size) === yes ? rates.p : rates.q) ? yes : 1 - yes],
      }),
      accepts: ({ bits }) => areBits(bits, size, 1),
    };
  }
  const most = maxTicks === undefined ? 1 : checkInteger("max_ticks", maxTicks, 2, size);
  checkCost(epsilon, rates, most, Math.min(most, size - most));
  return {
    ...rates,
    randomize: (answer, source) => drawBits(checkTicks(answer, size, maxTicks), size, rates, source),
    accepts: ({ bits }) => areBits(bits, size),
  };
}

/** The true cells. Only with `max_ticks` may they come as a list. */
export function checkTicks(truth: Truth, size: number, maxTicks: number | undefined): number[] {
  if (maxTicks === undefined || !Array.isArray(truth)) return [checkIndex(truth, size)];
  const cells = Array.from(new Set(truth), (cell) => checkIndex(cell, size));
  if (cells.length <= maxTicks) return cells;
  throw new InvalidInput(`An answer may tick at most ${maxTicks} cells.`);
}

function checkCoin(name: string, value: unknown): Fraction {
  const chance = checkFinite(name, value);
  if (chance > 0 && chance < 1) return Fraction.of(chance);
  throw new InvalidInput(`${name} must lie strictly between 0 and 1, not ${chance}.`);
}

/** Of the two answers furthest apart, one alone sets `more` bits, and the other alone sets `fewer`. */
function checkCost(epsilon: number, { p, q }: Rates, more: number, fewer: number): void {
  const [up, down] = [logAtLeast(p.over(q)), logAtLeast(q.complement().over(p.complement()))];
  const cost = up.exceeds(down)
    ? up.times(more).plus(down.times(fewer))
    : down.times(more).plus(up.times(fewer));
  if (cost.exceeds(epsilon) || Fraction.of(epsilon).minus(cost).exceeds(EPSILON_SLACK)) {
    throw new InvalidInput(`epsilon is ${epsilon}, but that of the two coins is ${cost.toNumber()}.`);
  }
}
