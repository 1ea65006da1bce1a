/** One launch for `geoldp check-client`: `node launch.js PROTOCOL_FILE ROWS > launch_1.csv`. */

import { readFileSync } from "node:fs";
import { Protocol } from "geoldp";

const protocol = await Protocol.parse(readFileSync(process.argv[2]!, "utf8"));
const { size, rules } = protocol;
const rows = Array.from({ length: Number(process.argv[3]) }, (_, row) => {
  const cell = row % size;
  const ticks = (n: number) => Array.from({ length: n }, (_, i) => (cell + i) % size).sort((a, b) => a - b);
  const truth = rules.maxTicks ? ticks(Math.floor(row / size) % (rules.maxTicks + 1)) : cell;
  const { value, bits } = rules.memoEpsilon
    ? protocol.replay(protocol.memoize(cell))
    : protocol.randomize(truth);
  return `"${JSON.stringify(truth)}","${JSON.stringify(value ?? bits)}"`;
});
console.log([`true_index,${protocol.accepts({ value: 0 }) ? "value" : "bits"}`, ...rows].join("\n"));
