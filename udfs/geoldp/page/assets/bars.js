// The figure for any other question: a bar with its range for each answer, grouped by a product's leading parts.
import { choose } from "page/address.js";
import { orderOf } from "page/controls.js";
import { data, style } from "page/data.js";
import { aside, element, named, put, svg } from "page/dom.js";
import { largestFirst } from "page/scene.js";
import { ceiling, isKnown, number, percent, range, tick, ticksTo } from "page/words.js";

const MAX_BARS = 300;

function track(item, x, ticks, fill) {
  const line = (attributes) => svg("line", attributes);
  return svg(
    "svg",
    { class: "track", "aria-hidden": "true" },
    ticks.map((value) => line({ class: "rule", x1: x(value), x2: x(value), y1: 0, y2: "100%" })),
    item.isReleased && svg("rect", { class: "bar", y: "20%", height: "60%", width: x(item.count), fill }),
    isKnown(item.low) && [
      line({ class: "interval", x1: x(item.low), x2: x(item.high), y1: "50%", y2: "50%" }),
      [item.low, item.high].map((end) => line({ class: "cap", x1: x(end), x2: x(end), y1: "35%", y2: "65%" })),
    ],
  );
}

export function show(scene) {
  const { axes, period, ranked } = scene;
  const last = axes.at(-1);
  const groupOf = (item) => Math.floor(scene.items.indexOf(item) / last.values.length);
  const within = orderOf(scene) === "largest" ? largestFirst : (a, b) => a.column - b.column;
  const bars = ranked.slice(0, MAX_BARS).map((item) => ({ item, group: groupOf(item) }));
  bars.sort((a, b) => a.group - b.group || within(a.item, b.item));
  const top = Math.max(1, ...bars.map(({ item }) => item.high || item.count || 0));
  const ticks = ticksTo(top);
  const x = (value) => `${(100 * value) / top}%`;

  const rows = bars.map(({ item, group }, at) => {
    const index = item.indices.at(-1);
    const heading = axes.slice(0, -1).map((axis, part) => `${axis.part}: ${axis.labels[item.indices[part]]}`);
    const figures = item.isReleased
      ? [element("b", {}, number(item.count)), ` ${percent(item.count / period.total)} `, element("small", {}, `(${range(item)})`)]
      : ceiling(item, period);
    const attributes = {
      class: item.isReleased ? "row" : "row suppressed",
      "aria-pressed": item === scene.chosen,
      "data-focus": `bar ${item.key}`,
      onclick: () => choose({ place: item.key }),
    };
    return [
      heading.length > 0 && group !== bars[at - 1]?.group && element("h3", {}, heading.join(", ")),
      element(
        "button",
        attributes,
        element("span", { class: "label" }, named(last.labels[index])),
        track(item, x, ticks, style.SERIES[axes.length > 1 ? index % style.SERIES.length : 0]),
        element("span", { class: "figures" }, figures),
      ),
    ];
  });
  const labels = ticks.map((value) => svg("text", { x: x(value), y: 14, "text-anchor": value ? "middle" : "start" }, tick(value, top)));
  const cut = ranked.length > MAX_BARS && ` Only the ${MAX_BARS} largest of ${number(ranked.length)} answers are drawn.`;
  put(
    "bars",
    rows,
    element("div", { class: "row axis", "aria-hidden": "true" }, svg("svg", { class: "track" }, labels)),
    aside(data.barsNote, cut),
  );
  put("figure-title", "Answers");
}
