/** The two large libraries. They stand behind loaders, so that only an app that uses one pays for it. */

import { Unsupported } from "./errors.js";

/** What `geoldp/h3` exports. */
export interface H3 {
  isValidCell(cell: string): boolean;
  latLngToCell(lat: number, lon: number, resolution: number): string;
  cellToParent(cell: string, resolution: number): string;
}

/** What `geoldp/hpke` and `geoldp/hpke-js` export. */
export interface Hpke {
  /** The encapsulated key, and then the ciphertext. */
  seal(publicKey: Uint8Array, info: Uint8Array, plaintext: Uint8Array): Promise<Uint8Array>;
}

/** Each library as a module, or as a function that imports it when a protocol needs it. */
export interface Libraries {
  h3?: H3 | (() => Promise<H3>);
  hpke?: Hpke | (() => Promise<Hpke>);
}

export async function load<T extends object>(name: string, library?: T | (() => Promise<T>)): Promise<T> {
  if (library === undefined) {
    throw new Unsupported(
      `This protocol needs ${name}. Write import * as ${name} from "geoldp/${name}", ` +
        `and Protocol.parse(text, { ${name} }).`,
    );
  }
  return typeof library === "function" ? library() : library;
}
