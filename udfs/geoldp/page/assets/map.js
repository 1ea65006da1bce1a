// The figure for a question about places: each coloured, to be pointed at and chosen.
import { choose } from "page/address.js";
import { showArrows } from "page/arrows.js";
import { colouring, showKey } from "page/colours.js";
import { data, style } from "page/data.js";
import { showDistricts } from "page/districts.js";
import { $, element, put } from "page/dom.js";
import { followCamera, map, pane, pointAt, ringsOf } from "page/ground.js";
import { amountInFull, capital, number, verdict } from "page/words.js";

const MOST_WITH_GAPS = 3000;
const marks = L.layerGroup().addTo(map);
const markRenderer = L.svg({ pane: pane("marks", 420) });
const tooltip = L.tooltip({ direction: "top", offset: [0, -10], opacity: 1 });
let scene;
let drawn = { layer: L.layerGroup() };

function drawPlaces(axis) {
  drawn.layer.remove();
  const shapes = ringsOf(axis.shapes);
  const look = { weight: 0.6, color: "#fff", stroke: shapes.length < MOST_WITH_GAPS, smoothFactor: 0 };
  const polygons = shapes.map((rings, index) => L.polygon(rings, { ...look, index }));
  // Small cells overlap the rims of their larger neighbours, and must be drawn last.
  const ordered = polygons.toSorted((a, b) => axis.areas[b.options.index] - axis.areas[a.options.index]);
  const layer = L.featureGroup(ordered.filter((polygon) => !polygon.isEmpty()));
  layer.on("click", (event) => pick(event.propagatedFrom.options.index));
  layer.on("mousemove", (event) => describe(event.propagatedFrom.options.index, event.latlng));
  layer.on("mouseout", () => tooltip.remove());
  drawn = { axis, shapes, polygons, layer };
}

function pick(index) {
  if (scene.isColoured) choose({ place: scene.items[index].key });
  else choose({ anchor: scene.axis.values[index], place: "" });
}

function describe(index, point) {
  // A finger has no hover: its tap chooses the place, whose figures then appear in a corner of the map.
  if (!matchMedia("(hover: hover)").matches) return;
  const { layer, period } = scene;
  const item = scene.items[index];
  const lines = {
    unbiased: () => capital(amountInFull(item, period)),
    smoothed: () => `Smoothed: ${number(item.smoothed)}, with no range`,
    change: () => `Its share: ${verdict(item.change) || "not tested"}`,
    trend: () => `Its share's trend: ${verdict(item.trend) || "not tested"}`,
  };
  const [name, line] = scene.isColoured ? [item.label, lines[layer]()] : [scene.axis.labels[index], "Choose to see its flows"];
  tooltip.setContent(element("div", {}, element("b", {}, name), line)).setLatLng(point).addTo(map);
}

function mark(rings, look) {
  if (!rings?.length) return;
  const shared = { renderer: markRenderer, interactive: false, fill: false, smoothFactor: 0 };
  L.polygon(rings, { ...shared, color: "#fff", weight: 5 }).addTo(marks);
  L.polygon(rings, { ...shared, color: style.INK, weight: 2.5, ...look }).addTo(marks);
}

function showChosen(before) {
  const { chosen, flows, axes } = scene;
  marks.clearLayers();
  put("picked", chosen && [element("b", {}, chosen.label), capital(amountInFull(chosen, scene.period))]);
  if (flows.fixedPlace >= 0) mark(ringsOf(axes[flows.fixedEnd].shapes)[flows.fixedPlace], { dashArray: "2 5" });
  if (!chosen?.isPlace) return;
  const index = chosen.indices[flows ? flows.drawnEnd : 0];
  mark(drawn.shapes[index], { className: "chosen" });
  const centre = pointAt(scene.axis.centres, index);
  const isNew = before && before.chosen?.key !== chosen.key;
  if (isNew && drawn.shapes[index].length && !map.getBounds().intersects(drawn.polygons[index].getBounds())) {
    map.panTo(centre, { animate: false });
  }
}

// With the keyboard, the arrows move the map under a cross, and Enter chooses what lies there.
$("map").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target !== $("map")) return;
  const { left, top, width, height } = $("map").getBoundingClientRect();
  const click = new MouseEvent("click", { clientX: left + width / 2, clientY: top + height / 2, bubbles: true });
  map.getPane("overlayPane").querySelector("canvas").dispatchEvent(click);
});

export function show(next) {
  const before = scene;
  scene = next;
  followCamera();
  tooltip.remove();
  if (drawn.axis !== scene.axis) drawPlaces(scene.axis);
  const colourOf = scene.isColoured ? colouring(scene) : () => style.LAND;
  drawn.polygons.forEach((polygon, index) => {
    const fillColor = colourOf(scene.items[index]);
    const isBlank = fillColor === style.UNKNOWN || fillColor === style.LAND;
    const fillOpacity = !data.basemap ? 1 : isBlank ? 0.35 : 0.75;
    const color = scene.isColoured ? "#fff" : "#b7bec5";
    const old = polygon.options;
    if (old.fillColor !== fillColor || old.color !== color) polygon.setStyle({ fillColor, fillOpacity, color });
  });
  drawn.layer.addTo(map);
  showDistricts(scene.axis);
  showChosen(before);
  showArrows(scene);
  showKey(scene);
  put("figure-title", scene.flows ? "Flows" : "Map");
}
