/** From an alphabet as a protocol file stores it to one of its kind. */

import { about, InvalidInput } from "../errors.js";
import { type Libraries, load } from "../libraries.js";
import { type Alphabet, Labels, MAX_CELLS } from "./alphabet.js";
import { Buckets, isFirstBucket } from "./buckets.js";
import { Districts } from "./districts.js";
import { Hexagons, looksLikeH3 } from "./hexagons.js";
import { checkCell, checkId } from "./names.js";

export interface StoredAlphabet {
  alphabet_id: unknown;
  cells: unknown[];
  shapes?: unknown[];
}

export function readAlphabet(stored: StoredAlphabet, libraries: Libraries): Promise<Alphabet> {
  const id = checkId("alphabet", stored.alphabet_id);
  return about(`Alphabet ${id}`, async () => {
    if (stored.cells.length < 2 || stored.cells.length > MAX_CELLS) {
      throw new InvalidInput(
        `an alphabet needs 2 to ${MAX_CELLS} cells, and this has ${stored.cells.length}.`,
      );
    }
    const cells = Object.freeze(stored.cells.map(checkCell));
    if (stored.shapes) return new Districts(id, cells, stored.shapes);
    // One telling cell is enough, so that a damaged map is refused and not taken for labels.
    if (cells.some(looksLikeH3)) {
      const h3 = await load("h3", libraries.h3);
      if (cells.some((cell) => looksLikeH3(cell) && h3.isValidCell(cell))) return new Hexagons(id, cells, h3);
    }
    return cells.some(isFirstBucket) ? new Buckets(id, cells) : new Labels(id, cells);
  });
}
