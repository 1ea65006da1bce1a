/** `geoldp`: the client, which imports H3 and HPKE when a protocol first needs them. */

import type { Libraries } from "./libraries.js";
import { Protocol as CoreProtocol } from "./protocol/protocol.js";

export * from "./core.js";

export class Protocol extends CoreProtocol {
  protected static override readonly libraries: Libraries = {
    h3: () => import("./h3.js"),
    hpke: async () => ((await hasX25519()) ? import("./hpke.js") : import("./hpke-js.js")),
  };
}

async function hasX25519(): Promise<boolean> {
  try {
    return Boolean(await crypto.subtle.generateKey("X25519", false, ["deriveBits"]));
  } catch {
    return false;
  }
}
