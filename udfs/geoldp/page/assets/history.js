// One item through every period: a line within the band of its ranges, and the same as a table.
import { choose } from "page/address.js";
import { data } from "page/data.js";
import { element, svg } from "page/dom.js";
import { ceiling, isKnown, number, percent, range, tick, ticksTo, verdict } from "page/words.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 160, 44, 332, 8, 138];
const MOST_WITH_DOTS = 60;
const dayFormat = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });

// Lists of neighbouring periods that pass a test. A gap in time or in the figures is never bridged.
function runs(steps, test) {
  const found = [];
  for (const step of steps.filter(test)) {
    const run = found.at(-1);
    if (run?.at(-1).period.end === step.period.start) run.push(step);
    else found.push([step]);
  }
  return found;
}

export function historyChart(figures, shown, asShares) {
  const steps = data.periods.map((period, at) => {
    const scaled = (count) => (asShares ? Math.min(count / period.total, 1) : count);
    const { count, low, high } = figures[at];
    return { period, value: scaled(count), low: scaled(low), high: scaled(high) };
  });
  // A sparse period's range can be the whole axis. It runs off the top rather than flatten all the others.
  const released = steps.filter((step) => isKnown(step.value));
  const reach = (list) => Math.max(0, ...list.map((step) => step.high || step.value || 0));
  const top = Math.min(reach(steps), 1.5 * reach(released) || Infinity) || 1;
  const [first, last] = [Date.parse(steps[0].period.start), Date.parse(steps.at(-1).period.end)];
  const x = (day) => LEFT + ((RIGHT - LEFT) * (Date.parse(day) - first)) / (last - first);
  const y = (value) => BOTTOM - (BOTTOM - TOP) * Math.min(value / top, 1);
  const middle = ({ period }) => (x(period.start) + x(period.end)) / 2;
  const edge = (run, end) => run.flatMap((step) => [[x(step.period.start), y(step[end])], [x(step.period.end), y(step[end])]]);
  const column = (period, attributes, ...children) =>
    svg("rect", { x: x(period.start), width: x(period.end) - x(period.start), y: TOP, height: BOTTOM - TOP, ...attributes }, children);
  const label = (value) => (asShares ? `${Number((100 * value).toPrecision(3))}%` : tick(value, top));

  return svg(
    "svg",
    { id: "history", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Its history. The table below has the numbers." },
    column(shown, { class: "now" }),
    ticksTo(top).map((value) => [
      svg("line", { class: "rule", x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }, label(value)),
    ]),
    runs(steps, (step) => isKnown(step.low)).map((run) =>
      svg("polygon", { class: "band", points: [...edge(run, "high"), ...edge(run, "low").reverse()].join(" ") }),
    ),
    runs(steps, (step) => isKnown(step.value) && !step.period.isPartial).map((run) =>
      svg("polyline", { class: "line", points: run.map((step) => [middle(step), y(step.value)]).join(" ") }),
    ),
    released.map((step) => {
      const r = steps.length > MOST_WITH_DOTS ? 1.2 : 2.6;
      return svg("circle", { class: step.period.isPartial ? "dot partial" : "dot", cx: middle(step), cy: y(step.value), r });
    }),
    svg("text", { x: LEFT, y: HEIGHT - 5 }, dayFormat.format(Date.parse(steps[0].period.start))),
    svg("text", { x: RIGHT, y: HEIGHT - 5, "text-anchor": "end" }, dayFormat.format(Date.parse(steps.at(-1).period.end) - 1)),
    steps.map(({ period }) => column(period, { class: "target", onclick: () => choose({ period: period.start }) }, svg("title", {}, period.label))),
  );
}

export function historyRows(figures) {
  const row = (tag, texts) => element("tr", {}, texts.map((text) => element(tag, {}, text)));
  const rows = data.periods.map((period, at) => {
    const item = figures[at];
    const count = item.isReleased ? `${number(item.count)} (${range(item)})` : ceiling(item, period);
    return row("td", [period.label, count, item.isReleased && percent(item.count / period.total), verdict(item.change)]);
  });
  return [element("thead", {}, row("th", ["Period", "Estimate", "Share", "Change"])), element("tbody", {}, rows.reverse())];
}
