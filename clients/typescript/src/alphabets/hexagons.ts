import { shown } from "../checks.js";
import { InvalidInput } from "../errors.js";
import type { H3 } from "../libraries.js";
import { MapAlphabet } from "./alphabet.js";

/** True of every H3 cell id, and of almost no label. It needs no library. */
export function looksLikeH3(text: unknown): text is string {
  return typeof text === "string" && /^8[0-9a-fA-F]{14}$/.test(text);
}

/** A map of H3 cells, of any resolutions. */
export class Hexagons extends MapAlphabet {
  readonly kind = "h3";
  readonly #h3: H3;
  /** Those in use, finest first. */
  readonly #resolutions: readonly number[];

  constructor(id: string, cells: readonly string[], h3: H3) {
    super(id, cells);
    this.#h3 = h3;
    const hexagons = cells.slice(0, -1);
    for (const cell of hexagons) {
      if (this.#checkId(cell, shown(cell)) !== cell)
        throw new InvalidInput(`the H3 id ${cell} must be 15 hex digits in lower case.`);
    }
    this.#resolutions = Array.from(new Set(hexagons.map(resolutionOf))).sort((a, b) => b - a);
    for (const cell of hexagons) {
      const ancestor = this.#holder(cell, resolutionOf(cell) - 1);
      if (ancestor !== undefined) {
        throw new InvalidInput(
          `the cell ${cell} lies inside its ancestor ${cells[ancestor]}, so a place would have two indices.`,
        );
      }
    }
  }

  protected locate(lat: number, lon: number): number | undefined {
    // Children do not tile their parent exactly, so only the finest resolution is indexed directly.
    const finest = this.#resolutions[0] as number;
    return this.#holder(this.#h3.latLngToCell(lat, lon, finest), finest);
  }

  protected encodeName(value: unknown): number {
    const listed = this.indices.get(value as string);
    if (listed !== undefined) return listed;
    const cell = this.#checkId(value, "The answer");
    const resolution = resolutionOf(cell);
    const index = this.#holder(cell, resolution);
    const isInside = (other: string) =>
      resolutionOf(other) > resolution && this.#h3.cellToParent(other, resolution) === cell;
    if (index === undefined && this.cells.slice(0, -1).some(isInside)) {
      throw new InvalidInput(
        "The answer is coarser than the alphabet's cells there. " +
          `Give an H3 id of resolution ${this.#resolutions[0]} or finer, or coordinates.`,
      );
    }
    return index ?? this.size - 1;
  }

  /** The index of the listed cell, no finer than `finest`, that is this cell or an ancestor of it. */
  #holder(cell: string, finest: number): number | undefined {
    return this.#resolutions
      .filter((resolution) => resolution <= finest)
      .map((resolution) => this.indices.get(this.#h3.cellToParent(cell, resolution)))
      .find((index) => index !== undefined);
  }

  /** The id in hex. It may also come as H3's 64-bit integer, in text or a bigint: a number would lose digits. */
  #checkId(id: unknown, subject: string): string {
    const isInteger = (typeof id === "string" || typeof id === "bigint") && /^[0-9]{18}$/.test(String(id));
    const text = isInteger ? BigInt(id).toString(16) : id;
    if (looksLikeH3(text) && this.#h3.isValidCell(text)) return text.toLowerCase();
    throw new InvalidInput(
      `${subject} is not an H3 cell id, which is 15 hex digits such as 8828308281fffff.`,
    );
  }
}

/** An id's second hex digit is its resolution. */
function resolutionOf(cell: string): number {
  return Number.parseInt(cell.charAt(1), 16);
}
