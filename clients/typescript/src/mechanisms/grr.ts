/** Generalized randomized response: the true index, or one of the others. */

import { isIndex } from "../checks.js";
import { Fraction } from "../numbers/fraction.js";
import type { RandomSource } from "../random.js";
import { checkIndex, type Mechanism, type Payload, weighted } from "./mechanism.js";

export function grr(epsilon: number, size: number): Mechanism {
  const { keep, p, q } = weighted(epsilon, Fraction.of(1).over(size), Fraction.of(0));
  return {
    p,
    q,
    randomize: (truth, source) => keepOrReplace(checkIndex(truth, size), size, keep, source),
    accepts: ({ value }) => isIndex(value, size),
  };
}

/** Keeps the index with probability `keep`, and otherwise draws any index, itself included. */
export function keepOrReplace(index: number, size: number, keep: Fraction, source: RandomSource): Payload {
  return { value: source.coin(keep) ? index : source.below(size) };
}
