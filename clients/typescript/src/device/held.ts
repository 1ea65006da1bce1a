/** Handing over the reports that random picks hold. It needs only the storage, so an outbox can do it too. */

import type { Storage } from "../storage/storage.js";
import { type Account, dueReport } from "./ledger.js";
import { type Report, signed } from "./report.js";
import { State } from "./state.js";
import { EARLIEST_SET_CLOCK } from "./timeline.js";

export type Keep = (report: Report) => unknown;

/** Gives each due report that `isWanted` picks once. `keep` gets each before it is forgotten. */
export async function handOver(
  storage: Storage,
  reading: number,
  isWanted: (report: Report) => boolean,
  keep?: Keep,
): Promise<Report[]> {
  if (reading < EARLIEST_SET_CLOCK) return [];
  const due = await State.updateHeld(storage, (state, holders) => {
    const now = state.ledger.readClock(reading);
    return holders.flatMap((account) => {
      const report = dueReport(account, now);
      if (!report || !isWanted(report)) return [];
      const handed = signed(report, account.held?.deviceId);
      if (!keep) account.held = undefined;
      return [handed];
    });
  });
  if (!keep || !due?.length) return due ?? [];
  for (const report of due) await keep(report);
  const isKept = ({ held }: Account) => due.some((report) => idOf(report) === (held && idOf(held.report)));
  await State.updateHeld(storage, (_, holders) => {
    for (const account of holders.filter(isKept)) account.held = undefined;
  });
  return due;
}

/** Forgets held reports without sending them. No budget is restored. */
export async function discardHeld(storage: Storage, isWanted: (report: Report) => boolean): Promise<void> {
  await State.updateHeld(storage, (_, holders) => {
    for (const account of holders)
      if (account.held && isWanted(account.held.report)) account.held = undefined;
  });
}

function idOf(report: Report): string | undefined {
  return report.sealed ?? report.report_id;
}
