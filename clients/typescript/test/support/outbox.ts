import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import { setImmediate as pause } from "node:timers/promises";
import { Device, memoryStorage, Outbox, type OutboxOptions, type Report } from "../../src/index.js";
import { DAY, survey } from "./protocols.js";

export const [URL, SHUFFLER] = ["https://collector.example/reports", "https://shuffler.example/envelopes"];
export const SEALED = { protocol_id: "crowd", report_date: DAY, sealed: "ab".repeat(52) };
export const MINUTE = 60_000;

/** A fake clock and a fake network, and `n` reports to send. */
export async function setUp(t: TestContext, n: number, options: OutboxOptions = {}) {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"], now: Date.parse(DAY) });
  const network = {
    requests: [] as (RequestInit & { url: string; at: number; reports: Report[] })[],
    answer: async (_url: string, _body: string): Promise<object> => new Response(null, { status: 204 }),
  };
  t.mock.method(globalThis, "fetch", (url: string, request: RequestInit) => {
    const lines = String(request.body).split("\n");
    assert.equal(lines.pop(), "");
    network.requests.push({
      ...request,
      url,
      at: Date.now(),
      reports: lines.map((line) => JSON.parse(line)),
    });
    return network.answer(url, String(request.body));
  });
  const storage = memoryStorage();
  const device = await Device.open(await survey(), storage);
  const reports = (await Promise.all(Array.from({ length: n }, () => device.answer("c1", DAY)))) as Report[];
  const reopen = () => new Outbox(storage, { url: URL, maxDelayMs: 0, ...options });
  const outbox = reopen();
  for (const report of reports) await outbox.add(report);
  const wait = async (steps: number, milliseconds: number) => {
    for (let i = 0; i < steps; i++) {
      t.mock.timers.tick(milliseconds);
      await pause();
    }
  };
  return { network, storage, device, reports, outbox, reopen, wait };
}

export const byId = (reports: Report[]) =>
  [...reports].sort((a, b) => (a.report_id! < b.report_id! ? -1 : 1));
