import { plain } from "./decimals.js";

type Operand = Fraction | number;

/** An exact rational. A number stands for its decimal text: 0.1 is one tenth, which the float is not. */
export class Fraction {
  readonly numerator: bigint;
  readonly denominator: bigint;

  constructor(numerator: bigint, denominator: bigint) {
    if (denominator === 0n) throw new RangeError("Division by zero.");
    const common = gcd(numerator, denominator) * (denominator < 0n ? -1n : 1n);
    this.numerator = numerator / common;
    this.denominator = denominator / common;
  }

  static of(value: Operand): Fraction {
    if (value instanceof Fraction) return value;
    const [whole, decimals = ""] = plain(value).split(".");
    return new Fraction(BigInt(whole + decimals), BigInt(`1${"0".repeat(decimals.length)}`));
  }

  plus(other: Operand): Fraction {
    const { numerator, denominator } = Fraction.of(other);
    return new Fraction(
      this.numerator * denominator + numerator * this.denominator,
      this.denominator * denominator,
    );
  }

  minus(other: Operand): Fraction {
    return this.plus(Fraction.of(other).times(-1));
  }

  times(other: Operand): Fraction {
    const { numerator, denominator } = Fraction.of(other);
    return new Fraction(this.numerator * numerator, this.denominator * denominator);
  }

  over(other: Operand): Fraction {
    const { numerator, denominator } = Fraction.of(other);
    return new Fraction(this.numerator * denominator, this.denominator * numerator);
  }

  /** One minus this. */
  complement(): Fraction {
    return new Fraction(this.denominator - this.numerator, this.denominator);
  }

  exceeds(other: Operand): boolean {
    const { numerator, denominator } = Fraction.of(other);
    return this.numerator * denominator > numerator * this.denominator;
  }

  /** The nearest float, for display. Nothing that is drawn or spent goes through it. */
  toNumber(): number {
    const places = 40 + String(this.denominator).length;
    return Number(`${(this.numerator * BigInt(`1${"0".repeat(places)}`)) / this.denominator}e-${places}`);
  }
}

function gcd(a: bigint, b: bigint): bigint {
  let [larger, smaller] = [a, b];
  while (smaller !== 0n) [larger, smaller] = [smaller, larger % smaller];
  return larger < 0n ? -larger : larger;
}
