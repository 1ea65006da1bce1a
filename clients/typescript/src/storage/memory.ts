import type { Storage } from "./storage.js";

/** Forgets every spend when the program ends, so it suits tests and simulations only. */
export function memoryStorage(): Storage {
  const entries = new Map<string, string>();
  return {
    async update(names, change) {
      const written = change(Object.fromEntries(names.map((name) => [name, entries.get(name)])));
      for (const [name, text] of Object.entries(written)) entries.set(name, text);
    },
  };
}
