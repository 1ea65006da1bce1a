import { Device, indexedDbStorage, Outbox, Protocol } from "geoldp";

/** The address of `geoldp serve`, which the bundler fills in. */
declare const COLLECTOR_URL: string;

const form = document.forms[0] as HTMLFormElement;

function show(id: string, text: unknown): void {
  (document.getElementById(id) as HTMLElement).textContent = String(text);
}

async function main(): Promise<void> {
  const protocol = await Protocol.parse(await (await fetch("protocol.json")).text());
  const storage = indexedDbStorage();
  const device = await Device.open(protocol, storage);
  const isShuffled = Boolean(protocol.rules.crowd);
  form.token.parentElement.hidden = !isShuffled;
  const headers = () => ({ Authorization: `Bearer ${form.token.value}` });
  const endpoint = isShuffled ? { shuffler: { url: COLLECTOR_URL, headers } } : { url: COLLECTOR_URL };
  // These waits are short, so that you can watch. An app keeps the defaults.
  const outbox = new Outbox(storage, { ...endpoint, maxDelayMs: 3000, retryMs: 1000, timeoutMs: 5000 });
  outbox.start();

  async function checkIn(): Promise<string> {
    const report = await device.report(form.lat.valueAsNumber, form.lon.valueAsNumber, new Date());
    await outbox.add(report);
    return report
      ? JSON.stringify(report)
      : "No report: over the cap, not sampled, or held until the period ends.";
  }

  async function showStatus(): Promise<void> {
    show("status", `Epsilon spent: ${await device.spent()}. Waiting: ${(await outbox.status()).waiting}.`);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    show("result", await checkIn().catch(String));
  });
  setInterval(() => showStatus().catch((error) => show("status", error)), 250);
  form.querySelector("button")?.removeAttribute("disabled");
}

main().catch((error) => show("result", error));
