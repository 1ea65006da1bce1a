/**
 * A map of polygons. Vertices and points are whole multiples of 1e-7 degrees, and the limit on a step keeps
 * the products that decide a crossing exact in a double, so every language finds the same district.
 */

import { shown } from "../checks.js";
import { InvalidInput } from "../errors.js";
import { digest } from "../hash.js";
import { MapAlphabet } from "./alphabet.js";

const UNITS_A_DEGREE = 1e7;
const MAX_X = 180 * UNITS_A_DEGREE;
const MAX_Y = 90 * UNITS_A_DEGREE;
const MAX_STEP = 6 * UNITS_A_DEGREE;
const MAX_EDGES = 500_000;
const INTEGER = /^(0|-?[1-9][0-9]{0,9})$/;

interface Ring {
  /** The vertices, with the first one again at the end. */
  xs: Int32Array;
  ys: Int32Array;
  west: number;
  east: number;
  south: number;
  north: number;
}

export class Districts extends MapAlphabet {
  readonly kind = "districts";
  readonly #shapes: readonly string[];
  readonly #rings: Ring[][] = [];

  constructor(id: string, cells: readonly string[], shapes: readonly unknown[]) {
    super(id, cells);
    if (shapes.length !== cells.length - 1 || !shapes.every((shape) => typeof shape === "string")) {
      throw new InvalidInput(`shapes must hold one text for each of the ${cells.length - 1} districts.`);
    }
    this.#shapes = shapes;
    let edges = 0;
    for (const [index, shape] of shapes.entries()) {
      // A ring of n edges has 2n + 2 integers, with 2n + 1 spaces between them.
      const rings = shape.split(";").map((ring) => ring.split(" ", 2 * MAX_EDGES + 4));
      for (const ring of rings) edges += ring.length / 2 - 1;
      if (edges > MAX_EDGES) throw new InvalidInput(`the shapes have more than ${MAX_EDGES} edges.`);
      this.#rings.push(rings.map((ring) => readRing(ring, cells[index])));
    }
  }

  override digest(): string {
    return digest(`${this.cells.join("\n")}\n\n${this.#shapes.join("\n")}`);
  }

  protected encodeName(value: unknown): number {
    return this.labelIndex(value);
  }

  protected locate(lat: number, lon: number): number | undefined {
    const [x, y] = [Math.floor(lon * UNITS_A_DEGREE + 0.5), Math.floor(lat * UNITS_A_DEGREE + 0.5)];
    // A border belongs to the district east or north of it, and there is none beyond these two.
    const [X, Y] = [x === MAX_X ? -MAX_X : x, Math.min(y, MAX_Y - 1)];
    const index = this.#rings.findIndex(
      (rings) => rings.filter((ring) => holds(ring, X, Y)).length % 2 === 1,
    );
    return index < 0 ? undefined : index;
  }
}

/** Whether a line due east from the point crosses the ring an odd number of times. */
function holds({ xs, ys, west, east, south, north }: Ring, x: number, y: number): boolean {
  if (x < west || x >= east || y < south || y >= north) return false;
  let inside = false;
  for (let end = 1; end < ys.length; end++) {
    const startsBelow = (ys[end - 1] as number) <= y;
    const endsBelow = (ys[end] as number) <= y;
    if (startsBelow === endsBelow) continue;
    const [low, high] = startsBelow ? [end - 1, end] : [end, end - 1];
    const [x1, y1, x2, y2] = [xs[low], ys[low], xs[high], ys[high]] as [number, number, number, number];
    if ((x - x1) * (y2 - y1) < (y - y1) * (x2 - x1)) inside = !inside;
  }
  return inside;
}

/** A ring is its first vertex, and then the step along each edge. */
function readRing(integers: readonly string[], district: unknown): Ring {
  const refusal = (fault: string) => new InvalidInput(`the shape of ${shown(district)} ${fault}.`);
  if (integers.length < 8 || integers.length % 2 || !integers.every((text) => INTEGER.test(text))) {
    throw refusal("must be rings of whole numbers: a vertex, and then at least three steps");
  }
  const [xs, ys] = [new Int32Array(integers.length / 2), new Int32Array(integers.length / 2)];
  const ring = { xs, ys, west: MAX_X, east: -MAX_X, south: MAX_Y, north: -MAX_Y };
  let [x, y] = [0, 0];
  for (let i = 0; i < xs.length; i++) {
    const [dx, dy] = [Number(integers[2 * i]), Number(integers[2 * i + 1])];
    if (i > 0 && Math.max(Math.abs(dx), Math.abs(dy)) > MAX_STEP)
      throw refusal("has a step of over 6 degrees");
    x += dx;
    y += dy;
    if (Math.abs(x) > MAX_X || Math.abs(y) > MAX_Y) throw refusal("has a vertex that is off the globe");
    xs[i] = x;
    ys[i] = y;
    ring.west = Math.min(ring.west, x);
    ring.east = Math.max(ring.east, x);
    ring.south = Math.min(ring.south, y);
    ring.north = Math.max(ring.north, y);
  }
  if (x !== xs[0] || y !== ys[0]) throw refusal("has a ring that does not close");
  return ring;
}
