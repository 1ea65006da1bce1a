import { Unsupported } from "../errors.js";
import { BROWSER_DAYS, type Storage } from "./storage.js";

const ENTRIES = "entries";

/** For browsers. Each update is one IndexedDB transaction, and the browser runs those of all tabs in turn. */
export function indexedDbStorage(databaseName = "geoldp"): Storage {
  return {
    lastsDays: BROWSER_DAYS,
    async update(names, change) {
      // A connection that is kept would block other tabs, and dies unannounced when a phone's browser sleeps.
      const database = await open(databaseName);
      try {
        await transact(database, names, change);
      } finally {
        database.close();
      }
    },
  };
}

function open(name: string): Promise<IDBDatabase> {
  if (typeof indexedDB === "undefined") {
    throw new Unsupported("There is no IndexedDB here. In React Native, use keyValueStorage(AsyncStorage).");
  }
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(name, 1);
    request.onupgradeneeded = () => request.result.createObjectStore(ENTRIES);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function transact(database: IDBDatabase, ...[names, change]: Parameters<Storage["update"]>): Promise<void> {
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(ENTRIES, "readwrite", { durability: "strict" });
    transaction.oncomplete = () => resolve();
    transaction.onabort = () => reject(transaction.error);
    const entries = transaction.objectStore(ENTRIES);
    const reads = names.map((name) => [name, entries.get(name)] as const);
    // Requests finish in order, so this one comes after every read.
    entries.count("").onsuccess = () => {
      try {
        const written = change(Object.fromEntries(reads.map(([name, read]) => [name, read.result])));
        for (const [name, text] of Object.entries(written)) entries.put(text, name);
      } catch (error) {
        reject(error);
        transaction.abort();
      }
    };
  });
}
