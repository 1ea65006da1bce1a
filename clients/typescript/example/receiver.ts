/** Serves the example on localhost, and writes what it sends to a folder for `geoldp load`. It logs no request. */

import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";

const [protocolFile, folder, port = "8080"] = process.argv.slice(2);
if (!protocolFile || !folder) {
  console.error("Usage: npm run example -- PROTOCOL_FILE INBOX [PORT]");
  process.exit(2);
}
// npm runs a script in the package's folder, and INIT_CWD is where the user stood.
const fromUser = (path: string) => resolve(process.env.INIT_CWD ?? "", path);
const inbox = fromUser(folder);
mkdirSync(inbox, { recursive: true });

const FIELDS = ["protocol_id", "report_date", "value", "bits", "report_id", "fingerprint"];
const TYPES: Record<string, string> = {
  "": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
};
const site = new URL("../site/", import.meta.url);
const pages = new Map([
  ["/", readFileSync(new URL("../../example/index.html", import.meta.url))],
  ["/protocol.json", readFileSync(fromUser(protocolFile))],
  ...readdirSync(site).map((name) => [`/${name}`, readFileSync(new URL(name, site))] as const),
]);

async function receive(request: IncomingMessage): Promise<number> {
  if (!(Number(request.headers["content-length"]) <= 2 ** 20)) return 413;
  const lines = (await text(request)).split("\n").filter(Boolean);
  const reports = lines.map((line) => JSON.parse(line));
  if (!reports.every((report) => typeof report?.report_id === "string")) return 400;
  // A file for each report does not show which came together. `load` skips a name that starts with a dot.
  for (const report of reports) {
    const name = `${randomUUID()}.jsonl`;
    await writeFile(join(inbox, `.${name}`), `${JSON.stringify(report, FIELDS)}\n`, { flush: true });
    await rename(join(inbox, `.${name}`), join(inbox, name));
  }
  return 204;
}

const server = createServer(async (request, response) => {
  const path = request.url ?? "";
  if (request.method === "POST" && path === "/reports") {
    response
      .writeHead(await receive(request).catch((error) => (error instanceof SyntaxError ? 400 : 500)))
      .end();
  } else {
    response
      .writeHead(pages.has(path) ? 200 : 404, { "Content-Type": TYPES[extname(path)] ?? "" })
      .end(pages.get(path));
  }
});
server.listen(Number(port), "127.0.0.1", () => {
  console.log(
    `Open http://127.0.0.1:${(server.address() as AddressInfo).port}/ and then run: geoldp load ${inbox}`,
  );
});
