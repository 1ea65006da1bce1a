/** An alphabet: the ordered cells that a report can speak of, and how an answer becomes an index. */

import { checkFinite, isWhole, shown } from "../checks.js";
import { InvalidInput } from "../errors.js";
import { digest } from "../hash.js";

export type AlphabetKind = "h3" | "districts" | "buckets" | "labels";
/** WGS84 degrees. */
export type Place = readonly [lat: number, lon: number];

export const MAX_CELLS = 100_000;
const OTHER = "other";

export abstract class Alphabet {
  abstract readonly kind: AlphabetKind;
  readonly id: string;
  readonly cells: readonly string[];
  protected readonly indices = new Map<string, number>();

  constructor(id: string, cells: readonly string[]) {
    this.id = id;
    this.cells = cells;
    for (const [index, cell] of cells.entries()) {
      if (this.indices.has(cell)) throw new InvalidInput(`the cell ${shown(cell)} is listed twice.`);
      this.indices.set(cell, index);
    }
  }

  get size(): number {
    return this.cells.length;
  }

  /** What the fingerprint holds of this alphabet. */
  digest(): string {
    return digest(this.cells.join("\n"));
  }

  /** The index of one answer. */
  abstract encode(value: unknown): number;

  protected labelIndex(value: unknown): number {
    const isLabel = typeof value === "string" || isWhole(value);
    const index = isLabel ? this.indices.get(String(value).normalize("NFC")) : undefined;
    if (index !== undefined) return index;
    const labels = this.cells.slice(0, 10).map(shown).join(", ") + (this.size > 10 ? ", ..." : "");
    throw new InvalidInput(`The answer is not a label of alphabet ${this.id}, which has ${labels}.`);
  }
}

export class Labels extends Alphabet {
  readonly kind = "labels";

  encode(value: unknown): number {
    return this.labelIndex(value);
  }
}

/** An alphabet of places. Its last cell, `other`, holds the rest of the world. */
export abstract class MapAlphabet extends Alphabet {
  constructor(id: string, cells: readonly string[]) {
    super(id, cells);
    const last = cells[cells.length - 1];
    if (last !== OTHER) throw new InvalidInput(`a map's last cell must be "${OTHER}", not ${shown(last)}.`);
  }

  /** A place is `[lat, lon]`, or is named as the kind of map allows. */
  encode(value: unknown): number {
    if (!Array.isArray(value)) return this.encodeName(value);
    if (value.length !== 2) throw new InvalidInput(`A place on ${this.id} must be [lat, lon].`);
    const [lat, lon] = [checkFinite("Latitude", value[0]), checkFinite("Longitude", value[1])];
    // H3 would wrap these around without complaint. The messages, which may be logged, hold no coordinate.
    if (Math.abs(lat) > 90) {
      throw new InvalidInput("Latitude comes before longitude and must lie between -90 and 90.");
    }
    if (Math.abs(lon) > 180) throw new InvalidInput("Longitude must lie between -180 and 180.");
    return this.locate(lat, lon) ?? this.size - 1;
  }

  protected abstract encodeName(value: unknown): number;

  /** The index of the cell that holds a checked point, if any does. */
  protected abstract locate(lat: number, lon: number): number | undefined;
}
