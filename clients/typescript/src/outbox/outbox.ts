/** Keeps reports across restarts, and posts each after a random delay until it is delivered. */

import { checkInteger, isObject, shown } from "../checks.js";
import { dayAt, MILLISECONDS_A_DAY } from "../device/calendar.js";
import type { Report } from "../device/device.js";
import { InvalidInput } from "../errors.js";
import { secureSource } from "../random.js";
import type { Storage } from "../storage/storage.js";
import { checkEndpoint, type Endpoint, upload } from "./endpoint.js";
import { type Limits, type OutboxStatus, Queue } from "./queue.js";

export interface OutboxOptions extends Partial<Endpoint>, Partial<Limits> {
  /** Where sealed reports go. They never go to `url`, whose owner could open them. */
  shuffler?: Endpoint;
  /** Each report waits a uniform time of up to this long, so that its arrival does not date the check-in. */
  maxDelayMs?: number;
  /** The wait after a failure. It doubles with each further one, up to an hour. */
  retryMs?: number;
  timeoutMs?: number;
  /** Hears of each failure of the sending that `start` began. */
  onError?: (error: unknown) => void;
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
/** All that may leave the device. Anything else that an app has put on a report could undo its privacy. */
const PLAIN_FIELDS = ["protocol_id", "report_date", "value", "bits", "report_id", "fingerprint", "device_id"];
const SEALED_FIELDS = ["protocol_id", "report_date", "sealed"];

export class Outbox {
  readonly #queue: Queue;
  /** By whether they take sealed reports. */
  readonly #endpoints = new Map<boolean, Endpoint>();
  readonly #limits: Limits;
  readonly #maxDelayMs: number;
  readonly #retryMs: number;
  readonly #timeoutMs: number;
  readonly #onError: OutboxOptions["onError"];
  #isStarted = false;
  #failures = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(storage: Storage, options: OutboxOptions) {
    const { url, headers, shuffler } = options;
    if (url !== undefined) this.#endpoints.set(false, checkEndpoint({ url, headers }));
    if (shuffler !== undefined) this.#endpoints.set(true, checkEndpoint(shuffler));
    if (url === shuffler?.url) {
      throw new InvalidInput("An outbox needs a url, a shuffler, or both at different addresses.");
    }
    this.#queue = new Queue(storage);
    this.#limits = {
      maxReports: checkInteger("maxReports", options.maxReports ?? 1000, 1, 100_000),
      maxBytes: checkInteger("maxBytes", options.maxBytes ?? 1_000_000, 1000, 100_000_000),
    };
    this.#maxDelayMs = checkInteger("maxDelayMs", options.maxDelayMs ?? HOUR, 0, 7 * MILLISECONDS_A_DAY);
    this.#retryMs = checkInteger("retryMs", options.retryMs ?? MINUTE, 1, HOUR);
    this.#timeoutMs = checkInteger("timeoutMs", options.timeoutMs ?? MINUTE / 2, 1, HOUR);
    this.#onError = options.onError;
  }

  /** Stores a report. Null, and a report that is waiting already, are ignored. A full outbox drops its oldest. */
  async add(report: Report | null): Promise<void> {
    if (report === null) return;
    const isSealed = isSealedReport(report);
    if (!this.#endpoints.has(isSealed)) {
      throw new InvalidInput(`This report needs an outbox with the option ${isSealed ? "shuffler" : "url"}.`);
    }
    const line = JSON.stringify(report, isSealed ? SEALED_FIELDS : PLAIN_FIELDS);
    await this.#queue.add({ line, isSealed, due: this.#drawDue(isSealed) }, this.#limits);
    if (this.#failures === 0) this.#wakeIn(0);
  }

  /** Posts the reports whose delay is over, and counts them. After a failure it throws, and they stay. */
  async flush(): Promise<number> {
    // After the clock was set back, a report would wait for it to catch up.
    const latest = () => Date.now() + Math.max(this.#maxDelayMs, this.#timeoutMs);
    await this.#queue.move(
      ({ due }) => due > latest(),
      ({ isSealed }) => this.#drawDue(isSealed),
    );
    // One endpoint's failure must not hold the other's reports back.
    const drains = Array.from(this.#endpoints, ([isSealed, endpoint]) => this.#drain(isSealed, endpoint));
    await Promise.allSettled(drains);
    return (await Promise.all(drains)).reduce((sum, sent) => sum + sent);
  }

  /** Flushes whenever a report is due, for as long as the app runs or until `stop`. */
  start(): void {
    this.#isStarted = true;
    globalThis.addEventListener?.("online", this.#onOnline);
    this.#wakeIn(0);
  }

  stop(): void {
    this.#isStarted = false;
    globalThis.removeEventListener?.("online", this.#onOnline);
    clearTimeout(this.#timer);
  }

  status(): Promise<OutboxStatus> {
    return this.#queue.status(() => true);
  }

  /** Discards every waiting report, as when a user opts out. It also mends a damaged outbox, and refunds nothing. */
  clear(): Promise<void> {
    return this.#queue.clear();
  }

  async #drain(isSealed: boolean, endpoint: Endpoint): Promise<number> {
    for (let sent = 0; ; ) {
      const now = Date.now();
      const lines = new Set(await this.#queue.claim(isSealed, now, now + this.#timeoutMs));
      if (lines.size === 0) return sent;
      try {
        // Sorted by their random ids, the lines say nothing of the order of the check-ins.
        await upload(endpoint, Array.from(lines).sort(byRandomPart), this.#timeoutMs);
      } catch (error) {
        await this.#queue.move(
          ({ line }) => lines.has(line),
          () => now,
        );
        throw error;
      }
      await this.#queue.remove(lines);
      sent += lines.size;
    }
  }

  #drawDue(isSealed: boolean): number {
    const now = Date.now();
    // A batch closes at a UTC midnight, and an envelope that comes after it is lost.
    const toMidnight = (dayAt(now) + 1) * MILLISECONDS_A_DAY - now;
    return now + secureSource().below(1 + Math.min(this.#maxDelayMs, isSealed ? toMidnight >> 1 : Infinity));
  }

  readonly #onOnline = () => this.#wakeIn(0);

  #wakeIn(milliseconds: number): void {
    clearTimeout(this.#timer);
    if (this.#isStarted) this.#timer = setTimeout(() => void this.#tick(), milliseconds);
  }

  async #tick(): Promise<void> {
    try {
      await this.flush();
      this.#failures = 0;
      // Another tab may add a report and then close, so an idle outbox still looks once a minute.
      const { nextDue } = await this.#queue.status(({ isSealed }) => this.#endpoints.has(isSealed));
      this.#wakeIn(Math.min(Math.max((nextDue ?? Infinity) - Date.now(), 0), MINUTE));
    } catch (error) {
      // The jitter keeps devices from coming back all at once. It need not be secret.
      this.#wakeIn(Math.min(this.#retryMs * 2 ** this.#failures++, HOUR) * (1 - Math.random() / 2));
      this.#onError?.(error);
    }
  }
}

function isSealedReport(report: unknown): boolean {
  if (!isObject(report) || typeof (report.sealed ?? report.report_id) !== "string") {
    throw new InvalidInput(`An outbox takes what await device.report() gives, not ${shown(report)}.`);
  }
  const isSealed = report.sealed !== undefined;
  const extra = Object.keys(report).find((name) => !(isSealed ? SEALED_FIELDS : PLAIN_FIELDS).includes(name));
  if (extra !== undefined)
    throw new InvalidInput(`A report has no field ${shown(extra)}, so it may not be sent.`);
  return isSealed;
}

function byRandomPart(a: string, b: string): number {
  const partOf = (line: string) => line.slice(line.search(/"(report_id|sealed)":/));
  return partOf(a) < partOf(b) ? -1 : 1;
}
