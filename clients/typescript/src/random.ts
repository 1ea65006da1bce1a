/** Exact samplers on a stream of random bytes. Mechanisms draw through `below` and `coin` only. */

import { bytesToHex } from "@noble/hashes/utils.js";
import { checkInteger } from "./checks.js";
import { Unsupported } from "./errors.js";
import type { Fraction } from "./numbers/fraction.js";

export interface RandomSource {
  /** A uniform integer in [0, bound). */
  below(bound: number): number;
  /** True with exactly this probability. */
  coin(probability: Fraction): boolean;
}

const WORDS = 2 ** 32;
const FIRST_BLOCK = 64;
const LARGEST_BLOCK = 16_384;

/** The first base-256 digit of each probability. It settles all but one coin in 256 with no bigint. */
const firstDigits = new WeakMap<Fraction, number>();

export class ByteSource implements RandomSource {
  readonly #nextByte: () => number;

  constructor(nextByte: () => number) {
    this.#nextByte = nextByte;
  }

  below(bound: number): number {
    // Every result owns equally many words. The words left over are drawn again, so there is no bias.
    const share = Math.floor(WORDS / checkInteger("A bound", bound, 1, WORDS));
    for (;;) {
      let word = 0;
      for (let i = 0; i < 4; i++) word = word * 256 + this.#nextByte();
      if (word < share * bound) return Math.floor(word / share);
    }
  }

  /** Compares a uniform number in [0, 1) with the probability, one base-256 digit at a time. */
  coin(probability: Fraction): boolean {
    const { numerator, denominator } = probability;
    let digit = firstDigits.get(probability);
    if (digit === undefined) {
      digit = Number((256n * numerator) / denominator);
      firstDigits.set(probability, digit);
    }
    let byte = this.#nextByte();
    for (let rest = numerator; byte === digit; byte = this.#nextByte()) {
      rest = (256n * rest) % denominator;
      if (rest === 0n) return false;
      digit = Number((256n * rest) / denominator);
    }
    return byte < digit;
  }
}

/** The source for real reports. Each report gets a new one, so no unused bytes outlive it. */
export function secureSource(): RandomSource {
  let block = secureBytes(FIRST_BLOCK);
  let used = 0;
  return new ByteSource(() => {
    if (used === block.length) {
      block = secureBytes(Math.min(4 * block.length, LARGEST_BLOCK));
      used = 0;
    }
    return block[used++] as number;
  });
}

export function requireSecureRandom(): void {
  if (typeof globalThis.crypto?.getRandomValues !== "function") {
    throw new Unsupported(
      "There is no secure random source (crypto.getRandomValues), and without one a report is not private. " +
        'In React Native, import "react-native-get-random-values" first.',
    );
  }
}

/** A version 4 UUID. `crypto.randomUUID` is missing from React Native. */
export function randomId(): string {
  const fixed = (byte: number, i: number) =>
    i === 6 ? 0x40 | (byte & 15) : i === 8 ? 0x80 | (byte & 63) : byte;
  return bytesToHex(secureBytes(16).map(fixed)).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function secureBytes(n: number): Uint8Array {
  requireSecureRandom();
  const bytes = new Uint8Array(n);
  globalThis.crypto.getRandomValues(bytes);
  return bytes;
}
