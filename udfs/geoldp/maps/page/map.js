// The cells on a canvas, with the legend, the busiest cells, and pan and zoom.
const canvas = $("canvas");
const pen = canvas.getContext("2d");
const drawing = data.drawing;
const camera = { x: 0, y: 0, zoom: 1, fit: 1, isMoved: false };
const scene = { rings: [], boundary: [], areas: [], cells: [], colours: [], period: null, hovered: -1 };
let layer = data.layer;

function readRings({ sizes, steps }) {
  let [at, x, y] = [0, 0, 0];
  return sizes.map((size) => {
    const ring = { points: [], left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
    for (let corner = 0; corner < size; corner++) {
      x += steps[at++];
      y -= steps[at++];
      ring.points.push([x, y]);
      [ring.left, ring.right] = [Math.min(ring.left, x), Math.max(ring.right, x)];
      [ring.top, ring.bottom] = [Math.min(ring.top, y), Math.max(ring.bottom, y)];
    }
    return ring;
  });
}

const stops = style.RAMP.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));

// A square root keeps quiet cells apart when a few busy ones hold most of the total.
const position = (value, top) => Math.sqrt(Math.max(0, value) / top);

function colour(place) {
  const along = Math.min(place, 0.9999) * (stops.length - 1);
  const [from, to] = stops.slice(Math.floor(along));
  return `rgb(${from.map((level, channel) => Math.round(level + (to[channel] - level) * (along % 1)))})`;
}

const toMap = (left, top) => [
  (left - canvas.clientWidth / 2) / camera.zoom + camera.x,
  (top - canvas.clientHeight / 2) / camera.zoom + camera.y,
];

function paint() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";
  const [[left, top], [right, bottom]] = [toMap(0, 0), toMap(width, height)];
  function trace(rings) {
    pen.beginPath();
    for (const { points } of rings) {
      points.forEach(([x, y], at) => pen[at ? "lineTo" : "moveTo"]((x - left) * camera.zoom, (y - top) * camera.zoom));
      pen.closePath();
    }
  }
  function stroke(strokeStyle, lineWidth) {
    Object.assign(pen, { strokeStyle, lineWidth });
    pen.stroke();
  }
  trace(scene.boundary);
  pen.fillStyle = style.LAND;
  pen.fill("evenodd");
  for (const ring of scene.rings) {
    if (ring.right < left || ring.left > right || ring.bottom < top || ring.top > bottom) continue;
    trace([ring]);
    pen.fillStyle = scene.colours[ring.cell];
    pen.fill();
    if ((ring.right - ring.left) * camera.zoom > 12) stroke("#fff", 0.7);
    else stroke(pen.fillStyle, 0.7);
  }
  trace(scene.boundary);
  stroke(style.OUTLINE, 0.8);
  trace(scene.rings.filter((ring) => ring.cell === scene.hovered));
  stroke(style.INK, 2.5);

  const kmPerPixel = drawing.kmPerStep / camera.zoom;
  const km = roundDown(140 * kmPerPixel);
  $("scale").hidden = !drawing.isToScale;
  $("scale").style.width = km / kmPerPixel + "px";
  $("scale").textContent = km < 1 ? `${number(km * 1000)} m` : `${number(km)} km`;
}

let frame = 0;
function repaint() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(paint);
}

function fit() {
  const edge = (side, pick) => scene.rings.reduce((best, ring) => pick(best, ring[side]), scene.rings[0][side]);
  const [left, right] = [edge("left", Math.min), edge("right", Math.max)];
  const [top, bottom] = [edge("top", Math.min), edge("bottom", Math.max)];
  const zoom = 0.92 * Math.min(canvas.clientWidth / (right - left), canvas.clientHeight / (bottom - top));
  Object.assign(camera, { x: (left + right) / 2, y: (top + bottom) / 2, zoom, fit: zoom, isMoved: false });
}

function zoomBy(factor, left = canvas.clientWidth / 2, top = canvas.clientHeight / 2) {
  const before = toMap(left, top);
  camera.zoom = Math.min(Math.max(camera.zoom * factor, camera.fit / 6), Math.max(camera.fit, 2));
  const after = toMap(left, top);
  Object.assign(camera, { x: camera.x + before[0] - after[0], y: camera.y + before[1] - after[1], isMoved: true });
  hideTooltip();
  repaint();
}

function holds(ring, x, y) {
  if (x < ring.left || x > ring.right || y < ring.top || y > ring.bottom) return false;
  const crossings = ring.points.filter(([x1, y1], at) => {
    const [x2, y2] = ring.points.at(at - 1);
    return y1 > y !== y2 > y && x < x1 + ((x2 - x1) * (y - y1)) / (y2 - y1);
  });
  return crossings.length % 2 === 1;
}

const shownCount = (cell) => (layer === "smoothed" ? cell.smoothed : cell.count);
const intensity = (count, cell) => count / (drawing.byDensity ? scene.areas[cell.index] : 1);

function hover(event, index) {
  if (index !== scene.hovered) repaint();
  scene.hovered = index;
  if (index < 0) return hideTooltip();
  const cell = scene.cells[index];
  const lines = layer === "smoothed"
    ? [`${number(cell.smoothed)} (${percent(cell.smoothed / scene.period.total)} of all)`, "Smoothed, with no interval."]
    : estimateLines(cell, scene.period);
  const density = intensity(shownCount(cell), cell);
  if (drawing.byDensity && !Number.isNaN(density)) lines.push(`${tickLabel(density)} per km²`);
  showTooltip(event, [...lines, `Cell ${cell.values[0]}`]);
}

function showLegend(top, nUnknown) {
  $("layer-name").textContent = style.LAYERS[layer];
  $("layer-note").textContent = data.layerNotes[layer];
  $("legend-unit").textContent = `Count ${drawing.byDensity ? "per km²" : "in each cell"}, on a square-root scale`;
  $("unknown").hidden = layer === "smoothed";
  $("unknown-count").textContent = `Unknown: ${number(nUnknown)} of ${number(scene.areas.length)} cells`;
  $("legend-unit").hidden = $("ramp").hidden = $("ticks").hidden = nUnknown === scene.areas.length;
  const ticks = [...new Set([0, ...[0.04, 0.25, 1].map((share) => roundDown(share * top))])];
  $("ticks").replaceChildren(...ticks.map((tick) => {
    const label = element("span", "", tickLabel(tick));
    label.style.left = 100 * position(tick, top) + "%";
    return label;
  }));
}

function showOther(other) {
  const share = (count) => percent(count / scene.period.total);
  if (layer === "smoothed") $("other").textContent = `${share(other.smoothed)} of all`;
  else $("other").textContent = `${other.isReleased ? share(other.count) + " of all" : "Unknown"} (95% interval: ${range(other, share)})`;
}

function showBusiest(known) {
  const row = (tag, ...texts) => element("tr", "", ...texts.map((text) => element(tag, "", text)));
  const busiest = known.sort((a, b) => intensity(shownCount(b), b) - intensity(shownCount(a), a)).slice(0, 8);
  const intervals = (text) => (layer === "smoothed" ? [] : [text]);
  const rows = busiest.map((cell) => {
    const made = row("td", cell.values[0], number(shownCount(cell)), ...intervals(range(cell)));
    made.onpointermove = (event) => hover(event, cell.index);
    made.onpointerleave = (event) => hover(event, -1);
    return made;
  });
  const head = rows.length ? row("th", "Cell", "Count", ...intervals("95% interval")) : row("th", "No cell is released.");
  $("busiest").replaceChildren(head, ...rows);
}

function show(cells, period) {
  Object.assign(scene, { cells, period, hovered: -1 });
  const places = cells.slice(0, -1);
  $("layers").hidden = Number.isNaN(cells[0].smoothed);
  if ($("layers").hidden) layer = "unbiased";
  for (const name in style.LAYERS) $(name).ariaPressed = String(name === layer);
  // Both layers share one scale, so that switching between them compares like with like.
  const top = places.reduce((most, cell) => Math.max(most, intensity(cell.count, cell) || 0, intensity(cell.smoothed, cell) || 0), 0) || 1;
  const isKnown = (cell) => !Number.isNaN(shownCount(cell));
  scene.colours = places.map((cell) => isKnown(cell) ? colour(position(intensity(shownCount(cell), cell), top)) : style.UNKNOWN);
  const known = places.filter(isKnown);
  showLegend(top, places.length - known.length);
  showOther(cells.at(-1));
  showBusiest(known);
  if (!camera.isMoved) fit();
  paint();
}

function listen() {
  let held = null;
  function inspect(event) {
    const [x, y] = toMap(event.offsetX, event.offsetY);
    hover(event, scene.rings.findLast((ring) => holds(ring, x, y))?.cell ?? -1);
  }
  canvas.onpointerdown = (event) => {
    if (!event.isPrimary) return;
    held = toMap(event.offsetX, event.offsetY);
    canvas.setPointerCapture(event.pointerId);
    inspect(event);
  };
  canvas.onpointerup = canvas.onpointercancel = () => (held = null);
  canvas.onpointerleave = (event) => event.pointerType === "mouse" && hover(event, -1);
  canvas.onpointermove = (event) => {
    if (!event.isPrimary) return;
    if (!held) return inspect(event);
    const [x, y] = toMap(event.offsetX, event.offsetY);
    Object.assign(camera, { x: camera.x + held[0] - x, y: camera.y + held[1] - y, isMoved: true });
    hideTooltip();
    repaint();
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
  };
  $("zoom-in").onclick = () => zoomBy(1.6);
  $("zoom-out").onclick = () => zoomBy(1 / 1.6);
  $("zoom-fit").onclick = () => {
    fit();
    repaint();
  };
  for (const name in style.LAYERS) {
    $(name).onclick = () => {
      layer = name;
      show(scene.cells, scene.period);
    };
  }
  new ResizeObserver(() => {
    if (!camera.isMoved) fit();
    paint();
  }).observe(canvas);
}

Object.assign(scene, { rings: readRings(drawing.cells), boundary: readRings(drawing.boundary), areas: drawing.areas });
scene.rings.forEach((ring, at) => (ring.cell = drawing.owners[at]));
start((cells, period) => {
  const isFirst = !scene.period;
  show(cells, period);
  if (isFirst) listen();
});
