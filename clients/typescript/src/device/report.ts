import type { Payload } from "../mechanisms/mechanism.js";

export type PlainReport = Payload & {
  protocol_id: string;
  report_date: string;
  report_id: string;
  fingerprint: string;
  device_id?: string;
  sealed?: never;
};

/** The report of a shuffled protocol. It goes to the shuffler, and never straight to the analyst. */
export interface SealedReport {
  protocol_id: string;
  report_date: string;
  sealed: string;
  value?: never;
  bits?: never;
  report_id?: never;
  fingerprint?: never;
}

export type Report = PlainReport | SealedReport;

export function signed(report: Report, deviceId: string | undefined): Report {
  return deviceId === undefined ? report : { ...(report as PlainReport), device_id: deviceId };
}
