import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

/** SHA-256 of UTF-8 text, in hex. Web Crypto's will not do: React Native lacks it, and it cannot run in a transaction. */
export function digest(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(text)));
}
