import { checkFinite } from "../checks.js";
import { InvalidInput } from "../errors.js";
import { plain } from "../numbers/decimals.js";
import { Alphabet } from "./alphabet.js";

export function isFirstBucket(cell: string): boolean {
  return cell.startsWith("(-inf, ");
}

/** Numeric buckets with both tails. Each holds its lower edge. */
export class Buckets extends Alphabet {
  readonly kind = "buckets";
  readonly #edges: readonly number[];

  constructor(id: string, cells: readonly string[]) {
    super(id, cells);
    const edges = cells.slice(1).map((cell) => Number(cell.slice(1).split(",")[0]));
    const rise = edges.every((edge, i) => Number.isFinite(edge) && edge > (edges[i - 1] ?? -Infinity));
    if (!rise || cells.some((cell, i) => cell !== bucket(edges[i - 1], edges[i]))) {
      throw new InvalidInput(
        "buckets must run in order and without gaps, written like (-inf, 0), [0, 18), [18, inf).",
      );
    }
    this.#edges = edges;
  }

  encode(value: unknown): number {
    const number = checkFinite(`An answer to ${this.id}`, value);
    const firstAbove = this.#edges.findIndex((edge) => edge > number);
    return firstAbove < 0 ? this.size - 1 : firstAbove;
  }
}

function bucket(low: number | undefined, high: number | undefined): string {
  return `${low === undefined ? "(-inf" : `[${plain(low)}`}, ${high === undefined ? "inf" : plain(high)})`;
}
