// What the map and the bar chart share: the data, the selectors, the warnings and the tooltip.
// Users' text reaches the page only as text nodes, never as markup.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const style = data.style;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const number = (value) => (value + 0).toLocaleString("en-US", { maximumFractionDigits: Math.abs(value) < 100 ? 1 : 0 });
const tickLabel = (value) => (value + 0).toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const percent = (share) => (100 * share).toFixed(share && Math.abs(share) < 0.01 ? 2 : 1) + "%";
const range = (item, format = number) => Number.isNaN(item.low) ? "none" : `${format(item.low)} to ${format(item.high)}`;

// The largest of 1, 2, 5, 10, 20... that is at most the value.
function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((step) => step * power <= value) ?? 1);
}

async function unpack(text) {
  const deflated = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const length = planes.length / 8;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < 8; plane++) {
    for (let at = 0; at < length; at++) bytes[at * 8 + plane] = planes[plane * length + at];
  }
  return new Float64Array(bytes.buffer);
}

async function readItems(period, view) {
  const [, table, first, stride, partNumbers] = view;
  const sent = period.tables[table];
  const numbers = Array.isArray(sent) ? sent.map((value) => value ?? NaN) : await unpack(sent);
  const width = numbers.length / 5;
  const names = partNumbers.reduce(
    (heads, part) => heads.flatMap((head) => data.parts[part].map((value) => [...head, value])),
    [[]],
  );
  return names.map((values, index) => {
    const [count, offset, spread, tenths, state] = [0, 1, 2, 3, 4].map((row) => numbers[row * width + first + index * stride]);
    const low = (count || 0) + offset;
    const [isReleased, reason, note] = data.states[table][state];
    return { index, values, count, low, high: low + spread, smoothed: tenths / 10, isReleased, reason, note };
  });
}

function estimateLines(item, period) {
  const headline = item.isReleased ? `${number(item.count)} (${percent(item.count / period.total)} of all)` : "Unknown";
  const reason = item.isReleased ? "" : `Suppressed. ${item.reason ?? "It is too small or too uncertain."}`;
  return [headline, reason, `95% interval: ${range(item)}`, item.note];
}

function showTooltip(event, [headline, ...lines]) {
  const tooltip = $("tooltip");
  tooltip.replaceChildren(element("b", "", headline), ...lines.filter(Boolean).map((line) => element("div", "", line)));
  tooltip.hidden = false;
  tooltip.style.left = Math.max(4, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8)) + "px";
  const below = event.clientY + 16;
  tooltip.style.top = (below + tooltip.offsetHeight < innerHeight ? below : below - tooltip.offsetHeight - 28) + "px";
}

function hideTooltip() {
  $("tooltip").hidden = true;
}

// Wires the selectors, and calls show(items, period) for each choice.
function start(show) {
  const periods = $("period");
  const views = $("view");
  data.periods.forEach((period, place) => periods.add(new Option(period.label, place)));
  data.views.forEach(([label], place) => views.add(new Option(label, place)));
  periods.selectedIndex = data.periods.length - 1;
  views.selectedIndex = data.view;
  views.hidden = data.views.length === 1;

  let latest = 0;
  async function refresh() {
    const turn = ++latest;
    document.body.ariaBusy = "true";
    $("earlier").disabled = periods.selectedIndex === 0;
    $("later").disabled = periods.selectedIndex === periods.length - 1;
    const period = data.periods[periods.selectedIndex];
    const items = await readItems(period, data.views[views.selectedIndex]);
    if (turn !== latest) return;
    $("summary").textContent = `${number(period.reports)} randomized reports. Counts are ${period.unit}.`;
    $("health").replaceChildren(
      ...period.warnings.map(([status, detail]) =>
        element("li", status, element("b", "", status === "fail" ? "Failed check: " : "Warning: "), detail),
      ),
    );
    hideTooltip();
    show(items, period);
    document.body.ariaBusy = "false";
  }
  const step = (by) => () => {
    periods.selectedIndex += by;
    refresh();
  };
  $("earlier").onclick = step(-1);
  $("later").onclick = step(1);
  periods.onchange = views.onchange = refresh;
  refresh();
}
