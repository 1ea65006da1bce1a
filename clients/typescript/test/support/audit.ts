/** The privacy audit: the exact output distribution of real sampling code. */

import type { Payload, RandomSource, Truth } from "../../src/index.js";
import { Fraction } from "../../src/numbers/fraction.js";

export type Sampler = (truth: any, source: RandomSource) => Payload;

/** Follows a path of choices, takes the first choice beyond it, and notes the paths not taken. */
class Branching implements RandomSource {
  chance = Fraction.of(1);
  #depth = 0;

  constructor(
    readonly path: number[],
    readonly untaken: number[][],
  ) {}

  below(bound: number): number {
    return this.#choose(Array(bound).fill(new Fraction(1n, BigInt(bound))));
  }

  coin(probability: Fraction): boolean {
    if (probability.exceeds(1) || probability.numerator < 0n) throw new RangeError("That is no probability.");
    return this.#choose([probability.complement(), probability]) === 1;
  }

  #choose(chances: Fraction[]): number {
    if (this.#depth === this.path.length) {
      const [first, ...others] = chances.flatMap((chance, choice) => (chance.exceeds(0) ? choice : []));
      this.untaken.push(...others.map((other) => [...this.path, other]));
      this.path.push(first!);
    }
    const choice = this.path[this.#depth++]!;
    this.chance = this.chance.times(chances[choice]!);
    return choice;
  }
}

/** Runs the sampler down every path of its random choices. Payloads are keyed by their JSON, order and all. */
export function distribution(sampler: Sampler, truth: Truth): Map<string, Fraction> {
  const chances = new Map<string, Fraction>();
  for (const untaken: number[][] = [[]]; untaken.length; ) {
    const source = new Branching(untaken.pop()!, untaken);
    const payload = JSON.stringify(sampler(truth, source));
    chances.set(payload, source.chance.plus(chances.get(payload) ?? 0));
  }
  return chances;
}

/** Whether the worst likelihood ratio is over e^epsilon (leaks), short of it (wasteful), or tight. */
export function audit(sampler: Sampler, truths: readonly Truth[], epsilon: number): string {
  const distributions = truths.map((truth) => distribution(sampler, truth));
  const allowed = expFromBelow(epsilon);
  let isTight = false;
  for (const payload of new Set(distributions.flatMap((each) => [...each.keys()]))) {
    const chances = distributions.map((each) => each.get(payload));
    if (chances.includes(undefined)) return "leaks";
    chances.sort((a, b) => (a!.exceeds(b!) ? 1 : -1));
    const ratio = chances.at(-1)!.over(chances[0]!);
    if (ratio.exceeds(allowed)) return "leaks";
    isTight ||= ratio.exceeds(allowed.times(0.99999999));
  }
  return isTight ? "tight" : "wasteful";
}

/** (1 + x / n)^n for n = 2^300: another route to e^x than the client's, and closer to it. */
export function expFromBelow(x: number): Fraction {
  const one = 1n << 600n;
  const { numerator, denominator } = Fraction.of(x);
  let power = one + (one * numerator) / (denominator << 300n);
  for (let i = 0; i < 300; i++) power = (power * power) / one;
  return new Fraction(power, one);
}
