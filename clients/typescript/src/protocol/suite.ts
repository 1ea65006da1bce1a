import { concatBytes } from "@noble/hashes/utils.js";
import type { CipherSuite } from "hpke";
import type { Hpke } from "../libraries.js";

/** HPKE's base mode, in a single shot and with no associated data. */
export function sealWith(suite: CipherSuite): Hpke["seal"] {
  return async (publicKey, info, plaintext) => {
    const key = await suite.DeserializePublicKey(publicKey);
    const { encapsulatedSecret, ciphertext } = await suite.Seal(key, plaintext, { info });
    return concatBytes(encapsulatedSecret, ciphertext);
  };
}
