// The borders and names that tell a reader where on the map they are.
import { data, style } from "page/data.js";
import { element } from "page/dom.js";
import { map, pane, pointAt, ringsOf } from "page/ground.js";

const MAX_NAMES = 80;
const boundary = data.ground.boundary;
const lines = L.canvas({ pane: pane("borders", 410), padding: 0 });
const [borders, names] = [L.layerGroup().addTo(map), L.layerGroup().addTo(map)];
let [shownAxis, named] = [null, []];

function outline(shapes, weight) {
  const look = { renderer: lines, interactive: false, fill: false, color: style.OUTLINE, opacity: 0.85, weight };
  L.polygon(ringsOf(shapes).flat(), look).addTo(borders);
}

// Names are placed coarsest first, each where it covers none before it. Zooming in makes room for more.
function placeNames() {
  names.clearLayers();
  const view = L.bounds([0, 0], map.getSize());
  const taken = new Map();
  named.forEach(({ labels, centres }, depth) => {
    const isMajor = depth === 0 && named.length > 1;
    for (let at = 0; 2 * at < centres.length && taken.size < MAX_NAMES; at++) {
      const [label, point] = [labels[at], pointAt(centres, at)];
      if (!label || taken.has(label) || centres[2 * at] === null) continue;
      const middle = map.latLngToContainerPoint(point);
      const half = L.point(label.length * (isMajor ? 4.2 : 3.4) + 8, 12);
      const box = L.bounds(middle.subtract(half), middle.add(half));
      if (!view.contains(middle) || [...taken.values()].some((other) => other.overlaps(box))) continue;
      taken.set(label, box);
      const icon = L.divIcon({ className: isMajor ? "name major" : "name", iconSize: [0, 0], html: element("bdi", {}, label) });
      L.marker(point, { icon, interactive: false, keyboard: false }).addTo(names);
    }
  });
}

export function showDistricts(axis) {
  if (axis === shownAxis) return;
  if (!shownAxis) {
    map.on("moveend", placeNames);
    const land = { renderer: L.canvas({ pane: pane("land", 390) }), interactive: false, stroke: false };
    for (const rings of data.basemap ? [] : ringsOf(boundary.shapes)) {
      L.polygon(rings, { ...land, fillColor: style.LAND, fillOpacity: 1 }).addTo(map);
    }
  }
  shownAxis = axis;
  const hasNames = axis.noun !== "hexagon";
  const sets = axis.level && hasNames ? [] : axis.namedSets.map((number) => data.axes[number]);
  named = hasNames ? [...sets, axis] : sets;
  borders.clearLayers();
  // The true borders, where they are given, say more than the edges of the cells that stand for them.
  if (boundary.shapes.count) outline(boundary.shapes, 0.8);
  else named.forEach((each, depth) => outline(each.shapes, depth === 0 && named.length > 1 ? 1.6 : 0.8));
  if (boundary.labels.some(Boolean)) named = [...named, boundary];
  placeNames();
}
