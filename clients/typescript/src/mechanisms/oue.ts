/** Optimized unary encoding: one independent bit a cell, at the rates that suit a rare cell best. */

import { expAtMost } from "../numbers/bounds.js";
import { Fraction } from "../numbers/fraction.js";
import { areBits, checkIndex, drawBits, type Mechanism } from "./mechanism.js";

export function oue(epsilon: number, size: number): Mechanism {
  const rates = { p: Fraction.of(0.5), q: Fraction.of(1).over(expAtMost(epsilon).plus(1)) };
  return {
    ...rates,
    randomize: (truth, source) => drawBits([checkIndex(truth, size)], size, rates, source),
    accepts: ({ bits }) => areBits(bits, size),
  };
}
