/** `node reports.js PROTOCOL_FILE DAY ANSWER...` prints the report of a new device for each answer. */

import { readFileSync } from "node:fs";
import { Device, memoryStorage, Protocol } from "geoldp";

const [file, day, ...answers] = process.argv.slice(2);
const protocol = await Protocol.parse(readFileSync(file!, "utf8"));
for (const answer of answers) {
  const device = await Device.open(protocol, memoryStorage());
  console.log(JSON.stringify(await device.answer(answer, day!)));
}
