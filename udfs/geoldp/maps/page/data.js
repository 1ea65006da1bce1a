// The numbers that the page carries, read out as items: places, answers, or pairs of places.
import { $ } from "page/dom.js";

export const data = JSON.parse($("data").textContent);
export const style = data.style;

// A period's numbers for one table, as a function of their position. All but the opening period's are deflated.
async function numbersOf(period, table) {
  const sent = period.tables[table];
  if (Array.isArray(sent)) return { length: sent.length, at: (position) => sent[position] ?? NaN };
  const text = atob(sent);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const length = planes.length / 8;
  const double = new DataView(new ArrayBuffer(8));
  function at(position) {
    for (let plane = 0; plane < 8; plane++) double.setUint8(plane, planes[plane * length + position]);
    return double.getFloat64(0, true);
  }
  return { length, at };
}

// A function from an item's column in a table to its figures in one period.
export async function readerOf(period, tableNumber) {
  const table = data.tables[tableNumber];
  const numbers = await numbersOf(period, tableNumber);
  const width = numbers.length / table.columns.length;
  const starts = Object.fromEntries(table.columns.map((name, row) => [name, row * width]));
  return (column) => {
    const read = (name) => (name in starts ? numbers.at(starts[name] + column) : NaN);
    const count = read("count");
    const low = (count || 0) + read("offset");
    const { isReleased, reason, note, changeNote } = table.states[read("state")];
    return {
      count,
      low,
      high: low + read("spread"),
      smoothed: read("smoothed"),
      change: read("change"),
      trend: table.trend?.slopes[column] ?? NaN,
      rankLow: read("rankLow"),
      rankHigh: read("rankHigh"),
      isReleased,
      reason,
      note,
      changeNote,
    };
  };
}

function labelOf(labels) {
  if (!data.ground) return labels.join(", ");
  return labels[0] === labels[1] ? `${labels[0]} → itself` : labels.join(" → ");
}

const entries = new WeakMap();

// What a view lists, whatever the period: for each item its indices, column, key and label.
export function entriesOf(view) {
  if (entries.has(view)) return entries.get(view);
  const axes = view.axes.map((number) => data.axes[number]);
  const combinations = axes.reduce(
    (heads, axis) => heads.flatMap((head) => axis.values.map((_, index) => [...head, index])),
    [[]],
  );
  const listed = combinations.map((indices) => ({
    indices,
    column: indices.reduce((column, index, at) => column + index * view.strides[at], view.first),
    key: indices.map((index, at) => axes[at].values[index]).join(" | "),
    label: labelOf(indices.map((index, at) => axes[at].labels[index])),
    isPlace: indices.every((index, at) => index < axes[at].nPlaces),
  }));
  entries.set(view, listed);
  return listed;
}

let remembered = {};

// One item's figures in every period.
export function historyOf(table, column) {
  if (remembered.table !== table || remembered.column !== column) {
    const figures = data.periods.map(async (period) => (await readerOf(period, table))(column));
    remembered = { table, column, figures: Promise.all(figures) };
  }
  return remembered.figures;
}
