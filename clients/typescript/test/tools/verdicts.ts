/** Reads lines of {text, answers}, and writes for each what the client makes of them, with null for a refusal. */

import { createInterface } from "node:readline";
import { Protocol } from "../../src/index.js";
import { orRefusal } from "../support/protocols.js";

for await (const line of createInterface({ input: process.stdin })) {
  const { text, answers } = JSON.parse(line);
  const protocol = await orRefusal(() => Protocol.parse(text));
  const indices = [];
  for (const answer of protocol ? answers : [])
    indices.push(await orRefusal(() => protocol!.encodeAnswer(answer)));
  console.log(JSON.stringify(protocol && { kinds: protocol.alphabets.map(({ kind }) => kind), indices }));
}
