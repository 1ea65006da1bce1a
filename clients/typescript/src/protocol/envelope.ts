/** The envelope of a shuffled protocol. It has one length, and opens only under its protocol and period. */

import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { InvalidInput } from "../errors.js";
import type { Hpke } from "../libraries.js";
import { requireSecureRandom } from "../random.js";

export type Seal = (value: number, reportDate: string) => Promise<string>;

/** Tries the key out, so that a bad one is refused before anything is spent. */
export async function sealer(
  hpke: Hpke,
  publicKey: string,
  protocolId: string,
  fingerprint: string,
): Promise<Seal> {
  const key = hexToBytes(publicKey);
  const seal: Seal = async (value, reportDate) => {
    requireSecureRandom();
    const plaintext = new Uint8Array(4);
    new DataView(plaintext.buffer).setUint32(0, value);
    const info = ["geoldp-envelope-v1", protocolId, fingerprint, reportDate].join("\n");
    return bytesToHex(await hpke.seal(key, utf8ToBytes(info), plaintext));
  };
  requireSecureRandom();
  await seal(0, "").catch((cause: unknown) => {
    throw new InvalidInput(
      `HPKE cannot seal for public_key (${cause}). Either it is a weak point that would hide nothing, ` +
        "or this platform needs geoldp/hpke-js.",
    );
  });
  return seal;
}
