/** Rational bounds on exp and ln, rounded in favour of privacy. `Math.exp` may err either way, by engine. */

import { Fraction } from "./fraction.js";

const ONE = 1n << 160n;
/** Each series loses less than a unit a term, and this many units cover them all. */
const ROUNDING = 1n << 24n;

/** A rational just under e^x, for x >= 0. Sampling with it can only make a report more private. */
export function expAtMost(x: number): Fraction {
  const { numerator, denominator } = Fraction.of(x);
  let sum = 0n;
  // Every term is positive and rounded down, and the last ones are left out.
  for (let term = ONE, n = 1n; term > 0n; n++) {
    sum += term;
    term = (term * numerator) / (denominator * n);
  }
  return new Fraction(sum, ONE);
}

/** A rational just over ln(ratio), for ratio >= 1. */
export function logAtLeast({ numerator, denominator }: Fraction): Fraction {
  const doublings = BigInt((numerator / denominator).toString(2).length - 1);
  const below = doublings * logUpToTwo(2n, 1n) + logUpToTwo(numerator, denominator << doublings);
  return new Fraction(below + ROUNDING, ONE);
}

/** ln(a / b) = 2 (z + z^3 / 3 + ...) with z = (a - b) / (a + b), in units of 1 / ONE and rounded down. */
function logUpToTwo(a: bigint, b: bigint): bigint {
  const z = (ONE * (a - b)) / (a + b);
  let sum = 0n;
  for (let power = z, n = 1n; power > 0n; n += 2n) {
    sum += power / n;
    power = (power * z * z) / (ONE * ONE);
  }
  return 2n * sum;
}
