/** The reports that wait in storage. Each method is one update, so tabs can share the queue. */

import { InvalidInput } from "../errors.js";
import { pack, unpack } from "../storage/record.js";
import type { Storage } from "../storage/storage.js";

const ENTRY = "outbox";
const MAX_UPLOAD_BYTES = 512 * 1024;

export interface OutboxStatus {
  waiting: number;
  /** The reports that were ever pushed out by newer ones. */
  dropped: number;
  /** When the next report may leave, in milliseconds since 1970. */
  nextDue: number | null;
}

export interface Limits {
  maxReports: number;
  maxBytes: number;
}

export interface Item {
  /** The report as it is sent. */
  line: string;
  isSealed: boolean;
  due: number;
}

interface Stored {
  /** Oldest first. */
  items: Item[];
  dropped: number;
}

export class Queue {
  readonly #storage: Storage;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  async add(item: Item, { maxReports, maxBytes }: Limits): Promise<void> {
    if (bytesOf([item]) > maxBytes) {
      throw new InvalidInput(
        `This report takes ${bytesOf([item])} bytes, and maxBytes is ${maxBytes}. Raise it.`,
      );
    }
    await this.#update((stored) => {
      if (stored.items.some(({ line }) => line === item.line)) return;
      stored.items.push(item);
      for (
        let bytes = bytesOf(stored.items);
        stored.items.length > maxReports || bytes > maxBytes;
        stored.dropped++
      ) {
        bytes -= bytesOf(stored.items.splice(0, 1));
      }
    });
  }

  /** The due reports of one upload. They are not due again `until` then, so no other tab sends them meanwhile. */
  claim(isSealed: boolean, now: number, until: number): Promise<string[]> {
    return this.#update(({ items }) => {
      const lines = [];
      let bytes = 0;
      for (const item of items.filter((item) => item.isSealed === isSealed && item.due <= now)) {
        bytes += bytesOf([item]);
        if (lines.length && bytes > MAX_UPLOAD_BYTES) break;
        item.due = until;
        lines.push(item.line);
      }
      return lines;
    });
  }

  /** Gives the reports that `isMoved` picks a new time each. */
  async move(isMoved: (item: Item) => boolean, due: (item: Item) => number): Promise<void> {
    await this.#update(({ items }) => {
      for (const item of items.filter(isMoved)) item.due = due(item);
    });
  }

  async remove(lines: ReadonlySet<string>): Promise<void> {
    await this.#update((stored) => {
      stored.items = stored.items.filter(({ line }) => !lines.has(line));
    });
  }

  status(isCounted: (item: Item) => boolean): Promise<OutboxStatus> {
    return this.#update(({ items, dropped }) => {
      const dues = items.filter(isCounted).map(({ due }) => due);
      return {
        waiting: dues.length,
        dropped,
        nextDue: dues.length ? dues.reduce((a, b) => Math.min(a, b)) : null,
      };
    });
  }

  clear(): Promise<void> {
    return this.#storage.update([], () => ({ [ENTRY]: pack(empty()) }));
  }

  async #update<T>(work: (stored: Stored) => T): Promise<T> {
    let result: T | undefined;
    await this.#storage.update([ENTRY], ({ [ENTRY]: text }): Record<string, string> => {
      const stored = text === undefined ? empty() : unpack<Stored>(ENTRY, text);
      const before = JSON.stringify(stored);
      result = work(stored);
      return JSON.stringify(stored) === before ? {} : { [ENTRY]: pack(stored) };
    });
    return result as T;
  }
}

function empty(): Stored {
  return { items: [], dropped: 0 };
}

/** A line is ASCII, but for a device id. */
function bytesOf(items: readonly Item[]): number {
  return items.reduce((sum, { line }) => sum + line.length + 1, 0);
}
