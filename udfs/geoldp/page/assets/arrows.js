// Flows as curved arrows, as wide as they are large. Trips that end where they began are a ring.
import { style } from "page/data.js";
import { $, put } from "page/dom.js";
import { map, pane, pointAt } from "page/ground.js";
import { amount } from "page/words.js";

const MAX_ARROWS = 20;
const WIDEST = 11;
const STEPS = 16;
const renderer = L.svg({ pane: pane("arrows", 430) });
const arrows = L.layerGroup().addTo(map);
let drawn = [];

// An outline in pixels. It bends to its right, so that the two directions of a pair lie apart.
function arrow(from, to, width) {
  const along = to.subtract(from);
  const length = from.distanceTo(to);
  const right = L.point(-along.y, along.x).divideBy(length);
  const head = Math.min((7 + width) / length, 0.4);
  const at = (t, side) => from.add(along.multiplyBy(t)).add(right.multiplyBy(0.6 * length * t * (1 - t) + side));
  const shaft = Array.from({ length: STEPS + 1 }, (_, step) => 0.08 + ((0.84 - head) * step) / STEPS);
  return [
    ...shaft.map((t) => at(t, width / 2)),
    at(0.92 - head, 3 + 0.8 * width),
    at(0.92, 0),
    at(0.92 - head, -3 - 0.8 * width),
    ...shaft.reverse().map((t) => at(t, -width / 2)),
  ];
}

function draw() {
  arrows.clearLayers();
  for (const { ends, width, colour } of drawn) {
    const [from, to] = ends.map((end) => map.project(end));
    const look = { renderer, interactive: false, className: "flow" };
    if (from.equals(to)) {
      L.circleMarker(ends[0], { ...look, radius: 4 + width / 2, weight: width / 2, color: colour, fill: false }).addTo(arrows);
    } else {
      const outline = arrow(from, to, width).map((point) => map.unproject(point));
      L.polygon(outline, { ...look, smoothFactor: 0, color: "#fff", weight: 0.4, fillColor: colour, fillOpacity: 0.85 }).addTo(arrows);
    }
  }
}

map.on("zoomend", draw);

export function showArrows({ flows, ranked, axes, chosen, period }) {
  const released = flows ? ranked.filter((item) => item.isReleased && item.isPlace) : [];
  const endsOf = (item) => item.indices.map((index, end) => pointAt(axes[end].centres, index));
  // Short trips are the most common by far. On one scale with them, every arrow would be a hair.
  const [moves, stays] = [false, true].map((isRing) =>
    released.filter((item) => endsOf(item)[0].equals(endsOf(item)[1]) === isRing),
  );
  const marksOf = (items) =>
    items
      .filter((item, at) => at < MAX_ARROWS || item === chosen)
      .map((item) => ({
        ends: endsOf(item),
        width: Math.max(1.5, (WIDEST * item.count) / items[0].count),
        colour: item === chosen ? style.INK : style.FLOW,
      }))
      .reverse();
  drawn = [...marksOf(stays), ...marksOf(moves)];
  draw();
  const nArrows = Math.min(moves.length, MAX_ARROWS);
  $("arrow-note").hidden = !flows;
  put(
    "arrow-note",
    nArrows > 0
      ? `Arrows are the ${nArrows} largest flows between places; the widest is ${amount(moves[0], period)}. `
      : "No flow between places can be told from the noise. ",
    stays.length > 0 && `Rings are trips within one place; the thickest is ${amount(stays[0], period)}.`,
  );
}
