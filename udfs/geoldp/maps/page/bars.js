// A bar with its interval for each answer, grouped by the leading parts of a product.
const MAX_BARS = 300;

start((all, period) => {
  const size = (item) => (item.isReleased ? item.count : -1);
  const items = [...all].sort((a, b) => size(b) - size(a)).slice(0, MAX_BARS).sort((a, b) => a.index - b.index);
  const ends = items.flatMap((item) => [item.low, item.high, item.count]).filter(Number.isFinite);
  const least = Math.min(0, ...ends);
  const span = Math.max(1, ...ends) - least;
  const step = roundDown(span / 4);
  const ticks = [];
  for (let at = Math.ceil(least / step); at * step <= least + span; at++) ticks.push(at * step);

  function mark(className, from, to, ...children) {
    const made = element("div", className, ...children);
    made.style.left = (100 * (from - least)) / span + "%";
    if (to !== null) made.style.width = (100 * (to - from)) / span + "%";
    return made;
  }

  const series = [...new Set(all.map((item) => item.values.at(-1)))];
  const rows = [];
  let group = "";
  for (const item of items) {
    const heading = item.values.slice(0, -1).join(" | ");
    if (heading !== group) rows.push(element("h2", "", (group = heading)));
    const track = element("div", "track", ...ticks.map((tick) => mark(tick ? "rule" : "rule zero", tick, null)));
    if (item.isReleased) {
      const bar = mark("bar", Math.min(0, item.count), Math.max(0, item.count));
      bar.style.background = style.SERIES[heading ? series.indexOf(item.values.at(-1)) % style.SERIES.length : 0];
      track.append(bar);
    }
    if (!Number.isNaN(item.low)) track.append(mark("interval", item.low, item.high));
    const figure = item.isReleased
      ? [element("b", "", number(item.count)), ` ${percent(item.count / period.total)} `]
      : ["unknown "];
    const row = element(
      "div",
      item.isReleased ? "row" : "row suppressed",
      element("bdi", "label", item.values.at(-1)),
      track,
      element("div", "", ...figure, element("small", "", Number.isNaN(item.low) ? "(no interval)" : `(${range(item)})`)),
    );
    row.onpointermove = (event) => showTooltip(event, [...estimateLines(item, period), item.values.join(" | ")]);
    row.onpointerleave = hideTooltip;
    rows.push(row);
  }
  const axis = element("div", "track", ...ticks.map((tick) => mark("", tick, null, tickLabel(tick))));
  $("bars").replaceChildren(...rows, element("div", "row axis", element("div", ""), axis));
  const cut = all.length > items.length ? ` Only the ${MAX_BARS} largest of ${number(all.length)} answers are shown.` : "";
  $("bars-note").textContent = style.BARS_NOTE + cut;
});
