/** One or more alphabets asked as one question. Their product is row-major: the last part varies fastest. */

import { isObject } from "../checks.js";
import { InvalidInput } from "../errors.js";
import { type Alphabet, MAX_CELLS, MapAlphabet, type Place } from "./alphabet.js";

/** The answer to one part: a label, a number, an H3 id or a place. */
export type Value = string | number | bigint | Place;
export type Ticks = readonly Value[] | ReadonlySet<Value>;
/** With several parts, one value for each: in order, or by part name. */
export type Answer = Value | Ticks | Readonly<Record<string, Value | Ticks>>;

export const MAX_PARTS = 4;

export class Question {
  readonly parts: readonly Alphabet[];
  /** Each part's alphabet id, with _2, _3 or _4 on a repeat. */
  readonly names: readonly string[];
  readonly size: number;

  constructor(parts: readonly Alphabet[]) {
    this.parts = parts;
    this.size = parts.reduce((size, part) => size * part.size, 1);
    if (this.size > MAX_CELLS) {
      throw new InvalidInput(`Its alphabets make ${this.size} cells, and the limit is ${MAX_CELLS}.`);
    }
    const namesakes = parts.map((part, i) => parts.slice(0, i).filter(({ id }) => id === part.id));
    this.names = parts.map(({ id }, i) => (namesakes[i]?.length ? `${id}_${namesakes[i].length + 1}` : id));
    const differs = parts.some((part, i) => namesakes[i]?.some((other) => other.digest() !== part.digest()));
    if (differs || new Set(this.names.map((name) => name.toLowerCase())).size < parts.length) {
      throw new InvalidInput(`The parts ${this.names.join(", ")} cannot be told apart by name.`);
    }
  }

  /** The alphabet of a question that has just one. */
  get only(): Alphabet | undefined {
    return this.parts.length === 1 ? this.parts[0] : undefined;
  }

  encodePlace(lat: number, lon: number): number {
    if (this.only instanceof MapAlphabet) return this.only.encode([lat, lon]);
    throw new InvalidInput(
      `The question asks for ${this.names.join(", ")}, so a place alone is no answer. Use answer().`,
    );
  }

  encode(answer: unknown): number {
    const values = this.#values(answer);
    return this.parts.reduce((index, part, i) => index * part.size + part.encode(values[i]), 0);
  }

  /** The cells that an answer ticks, in ascending order. A lone value is one tick. */
  encodeTicks(answer: unknown): number[] {
    const [ticked] = this.#values(answer);
    const ticks = Array.isArray(ticked) || ticked instanceof Set ? Array.from(ticked) : [ticked];
    const cells = ticks.map((tick) => (this.only as Alphabet).encode(tick));
    return Array.from(new Set(cells)).sort((a, b) => a - b);
  }

  #values(answer: unknown): readonly unknown[] {
    const { names } = this;
    if (isObject(answer) && !(answer instanceof Set)) {
      const keys = Object.keys(answer);
      if (keys.length === names.length && names.every((name) => keys.includes(name))) {
        return names.map((name) => answer[name]);
      }
    } else if (names.length === 1) {
      return [answer];
    } else if (Array.isArray(answer) && answer.length === names.length) {
      return answer;
    }
    throw new InvalidInput(
      `An answer needs one value for each of ${names.join(", ")}, ` +
        "as a list in that order or an object with those keys.",
    );
  }
}
