/** Takes one endpoint's reports from the queue, in batches of a size that gets through. */

import { type Endpoint, type Sending, UploadFailed, upload } from "./endpoint.js";
import { bytesOf, type Queue } from "./queue.js";

const MAX_UPLOAD_BYTES = 512 * 1024;
/** A request this small that gets no answer did not fail for its size. */
const SMALL_UPLOAD_BYTES = 4096;
const TOO_LARGE = 413;

export class Sender {
  readonly #queue: Queue;
  readonly #isSealed: boolean;
  readonly #endpoint: Endpoint;
  readonly #timeoutMs: number;
  #bytes = MAX_UPLOAD_BYTES;

  constructor(queue: Queue, isSealed: boolean, endpoint: Endpoint, timeoutMs: number) {
    this.#queue = queue;
    this.#isSealed = isSealed;
    this.#endpoint = endpoint;
    this.#timeoutMs = timeoutMs;
  }

  /** Posts every report that is due, and counts them. */
  async drain(): Promise<number> {
    const timeoutMs = this.#timeoutMs;
    // A report that is too large even alone stays, and must not hold the shorter ones back.
    let [sent, lineBytes, refusal] = [0, Infinity, undefined as UploadFailed | undefined];
    for (;;) {
      const now = Date.now();
      const room = { isSealed: this.#isSealed, bytes: this.#bytes, lineBytes };
      const lines = await this.#queue.claim(room, now, now + timeoutMs);
      if (lines.length === 0) break;
      try {
        await this.#deliver(lines, { timeoutMs });
        sent += lines.length;
      } catch (error) {
        const failed = new Set(lines);
        await this.#queue.move(
          ({ line }) => failed.has(line),
          () => now,
        );
        if (!(error instanceof UploadFailed)) throw error;
        const half = bytesOf(lines) >> 1;
        // A browser hides a proxy's 413 that has no CORS headers, and a slow link times a large body out.
        if (error.status === undefined && half >= SMALL_UPLOAD_BYTES) this.#bytes = half;
        if (error.status !== TOO_LARGE || error.retryAfterMs) throw error;
        if (lines.length > 1) this.#bytes = half;
        else [lineBytes, refusal] = [bytesOf(lines) - 1, error];
      }
    }
    this.#bytes = MAX_UPLOAD_BYTES;
    if (refusal) throw refusal;
    return sent;
  }

  /** Starts one upload of up to `room` bytes, due or not, that goes on when the page has closed. */
  part(room: number): { bytes: number; sent: Promise<void> } {
    const lines = this.#queue.peek(
      { isSealed: this.#isSealed, bytes: Math.min(room, this.#bytes), lineBytes: room },
      Date.now(),
    );
    const sending = { timeoutMs: this.#timeoutMs, keepalive: true } as const;
    return { bytes: bytesOf(lines), sent: lines.length ? this.#deliver(lines, sending) : Promise.resolve() };
  }

  async #deliver(lines: string[], sending: Sending): Promise<void> {
    try {
      // Sorted by their random ids, the lines say nothing of the order of the check-ins.
      await upload(this.#endpoint, lines.sort(byRandomPart), sending);
    } catch (error) {
      const [wait, since] = [(error as UploadFailed).retryAfterMs, Date.now()];
      if (wait) await this.#queue.pause({ isSealed: this.#isSealed, since, until: since + wait });
      throw error;
    }
    await this.#queue.remove(new Set(lines));
  }
}

function byRandomPart(a: string, b: string): number {
  const partOf = (line: string) => line.slice(line.search(/"(report_id|sealed)":/));
  return partOf(a) < partOf(b) ? -1 : 1;
}
