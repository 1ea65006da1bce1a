/** For `node --import`: makes the random source repeat under the seed in SEED, so that a statistical test does. */

import { createCipheriv, createHash } from "node:crypto";

const key = createHash("sha256").update(process.env.SEED!).digest();
const stream = createCipheriv("aes-256-ctr", key, Buffer.alloc(16));

crypto.getRandomValues = (bytes: any) => {
  bytes.set(stream.update(Buffer.alloc(bytes.length)));
  return bytes;
};
