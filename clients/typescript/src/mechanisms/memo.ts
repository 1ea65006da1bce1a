/**
 * Memoized reports: a stored answer for each cell, randomized again for each report.
 *
 * The stored answer is the same mechanism at the memo epsilon. The second stage adds exactly the noise that
 * is missing, so one report on its own is distributed like a fresh report at the report epsilon.
 */

import { InvalidInput } from "../errors.js";
import type { RandomSource } from "../random.js";
import { grr, keepOrReplace } from "./grr.js";
import { drawBits, type Mechanism, type Payload, type Rates } from "./mechanism.js";
import { oue } from "./oue.js";

export interface Memo {
  readonly firstStage: Mechanism;
  replay(stored: Payload, source: RandomSource): Payload;
}

export function memoized(name: string, report: Rates, memoEpsilon: number, size: number): Memo {
  if (name !== "grr" && name !== "oue") {
    throw new InvalidInput(`memo_epsilon works with the mechanisms grr and oue, not with ${name}.`);
  }
  const firstStage = (name === "grr" ? grr : oue)(memoEpsilon, size);
  const keep = report.p.minus(report.q).over(firstStage.p.minus(firstStage.q));
  const q = report.q.minus(firstStage.q.times(keep));
  const bitRates = { p: q.plus(keep), q };
  return {
    firstStage,
    replay(stored, source) {
      if (!firstStage.accepts(stored)) throw new InvalidInput("A stored answer must come from memoize().");
      return name === "grr"
        ? keepOrReplace(stored.value as number, size, keep, source)
        : drawBits(stored.bits as number[], size, bitRates, source);
    },
  };
}
