import { setImmediate as pause } from "node:timers/promises";
import type { KeyValueStore } from "../../src/index.js";

/** An AsyncStorage that lets other work run around each call, and that can be made to fail. */
export class FakeStore implements KeyValueStore {
  readonly items: Map<string, string>;
  writesLeft = Infinity;

  constructor(items: Iterable<[string, string]> = []) {
    this.items = new Map(items);
  }

  async getItem(key: string) {
    await pause();
    return this.items.get(key) ?? null;
  }

  async setItem(key: string, value: string) {
    await pause();
    if (this.writesLeft-- <= 0) throw new Error("The disk is full.");
    this.items.set(key, value);
  }
}
