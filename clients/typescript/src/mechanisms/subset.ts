/** Subset selection: a fixed number of distinct cells. */

import { checkInteger } from "../checks.js";
import { Fraction } from "../numbers/fraction.js";
import type { RandomSource } from "../random.js";
import { areBits, checkIndex, type Mechanism, weighted } from "./mechanism.js";

export function subset(epsilon: number, size: number, subsetSize: unknown): Mechanism {
  const k = checkInteger("subset_size", subsetSize, 1, size - 1);
  const one = Fraction.of(k).over(size);
  const { keep, p, q } = weighted(epsilon, one, one.times(k - 1).over(size - 1));
  return {
    p,
    q,
    randomize(truth, source) {
      const index = checkIndex(truth, size);
      const members = source.coin(keep)
        ? [index, ...choose(k - 1, size - 1, source).map((cell) => (cell < index ? cell : cell + 1))]
        : choose(k, size, source);
      // Any order but ascending could give the true cell away.
      return { bits: members.sort((a, b) => a - b) };
    },
    accepts: ({ bits }) => areBits(bits, size, k),
  };
}

/** A uniform choice of k integers below n, by Floyd's algorithm. */
function choose(k: number, n: number, source: RandomSource): number[] {
  const chosen = new Set<number>();
  for (let top = n - k; top < n; top++) {
    const drawn = source.below(top + 1);
    chosen.add(chosen.has(drawn) ? top : drawn);
  }
  return Array.from(chosen);
}
