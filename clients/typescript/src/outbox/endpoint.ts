/** One upload, as docs/uploads.md specifies it. */

import { shown } from "../checks.js";
import { GeoldpError, InvalidInput } from "../errors.js";

type Headers = Readonly<Record<string, string>>;

export interface Endpoint {
  /** HTTPS, or a path on the page's own site. Plain HTTP is for localhost only. */
  url: string;
  /** A function is called for each upload, and so can give a fresh token. */
  headers?: Headers | (() => Headers | Promise<Headers>);
}

/** Reports could not be delivered. They stay in the outbox. */
export class UploadFailed extends GeoldpError {
  override name = "UploadFailed";
  /** The HTTP status, if an answer came. */
  status?: number;
}

/** React Native's `URL` cannot be relied on to parse. 10.0.2.2 is the Android emulator's name for localhost. */
const SAFE_URL =
  /^(https:\/\/[^/]|\/[^/\\]|http:\/\/(localhost|127\.0\.0\.1|\[::1\]|10\.0\.2\.2)(:[0-9]+)?(\/|$))/i;

export function checkEndpoint(endpoint: Endpoint): Endpoint {
  if (typeof endpoint.url === "string" && SAFE_URL.test(endpoint.url)) return endpoint;
  throw new InvalidInput(
    `url must start with https://, or be a path such as /reports or an address on localhost, not ${shown(endpoint.url)}.`,
  );
}

export async function upload(endpoint: Endpoint, lines: readonly string[], timeoutMs: number): Promise<void> {
  const response = await post(endpoint, lines, timeoutMs).catch((cause: unknown) => {
    throw new UploadFailed(`Could not reach ${endpoint.url}: ${cause}`, { cause });
  });
  // React Native follows redirects whatever it is told, and a login page would pass for a delivery.
  if (response.ok && !response.redirected) return;
  const answer = response.redirected ? "a redirect" : response.status;
  throw Object.assign(new UploadFailed(`${endpoint.url} answered with ${answer}.`), {
    status: response.status,
  });
}

async function post(
  { url, headers }: Endpoint,
  lines: readonly string[],
  timeoutMs: number,
): Promise<Response> {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeoutMs);
  const timedOut = new Promise<never>((_, reject) => {
    abort.signal.addEventListener("abort", () => reject(new Error(`no answer in ${timeoutMs} ms`)));
  });
  try {
    const given = await Promise.race([typeof headers === "function" ? headers() : headers, timedOut]);
    const request = fetch(url, {
      method: "POST",
      headers: { ...given, "Content-Type": "application/x-ndjson" },
      body: lines.map((line) => `${line}\n`).join(""),
      credentials: "omit",
      referrerPolicy: "no-referrer",
      redirect: "error",
      signal: abort.signal,
    });
    return await Promise.race([timedOut, request]);
  } finally {
    clearTimeout(timer);
  }
}
