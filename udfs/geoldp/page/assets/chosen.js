// All that is known of the chosen place or answer.
import { choices, choose } from "page/address.js";
import { data } from "page/data.js";
import { $, aside, element, named, paragraph, put } from "page/dom.js";
import { historyChart, historyRows } from "page/history.js";
import { amount, capital, isKnown, number, percent, points, range, ranks, verdict } from "page/words.js";

let shownKey;

export function wireChosen() {
  $("unchoose").onclick = () => {
    const hadFocus = document.activeElement === $("unchoose");
    choose({ place: "" }).then(() => hadFocus && $("panel").focus({ preventScroll: true }));
  };
  $("history-as").onchange = () => choose({ history: $("history-as").value }, "replaceState");
}

function tested(title, change, size) {
  const word = verdict(change);
  const said = change ? ["its share ", element("b", { class: word }, word), `, ${size}.`] : [element("b", {}, word), " whether its share grew or shrank."];
  return isKnown(change) && paragraph(`${title}: `, said);
}

function coverage(axis, index) {
  const [missed, outside] = axis.coverage[index] ?? [];
  if (missed === undefined || !data.ground) return null;
  if (missed === null) return aside("This adds up the cells given to the region. How well they fit its border is not known.");
  return aside(
    `The map covers ${percent(1 - missed)} of its area. `,
    outside > 0 && `${percent(outside)} of the area counted for it lies beyond its border. `,
    outside === null && missed > 0 && "The count and its range are for that part.",
  );
}

export function showChosen(scene, figures) {
  const { chosen: item, period, axis } = scene;
  $("chosen").hidden = !item;
  if (item && item.key !== shownKey) $("panel").scrollTop = 0;
  shownKey = item?.key;
  if (!item) return;
  const share = (count) => percent(count / period.total);
  put("chosen-name", named(item.label));
  put(
    "chosen-facts",
    element("p", { class: "headline" }, capital(amount(item, period))),
    item.isReleased
      ? paragraph(isKnown(item.low) && `Likely ${range(item)}. `, `That is ${share(item.count)} of all (${range(item, share)}).`)
      : paragraph(`No estimate is shown. ${item.reason ?? "It is too small or too uncertain."}`),
    item.note && aside(item.note),
    scene.byDensity && item.isReleased && item.isPlace && paragraph(`${number(item.count / item.area)} per km².`),
    scene.layer === "smoothed" && paragraph(`Smoothed: ${number(item.smoothed)}, with no range.`),
    ranks(item) && paragraph(`Rank ${ranks(item)} of ${number(scene.ranked.length)}${scene.byDensity ? ", per km²" : ""}.`),
    tested("Since the period before", item.change, `by about ${points(item.change)}`),
    item.changeNote && aside(item.changeNote),
    tested(`Trend, ${scene.table.trend?.span}`, item.trend, `by about ${points(item.trend)} a period`),
    !scene.flows && coverage(axis, item.indices[0]),
    scene.noun === "hexagon" && item.isPlace && aside(`H3 cell ${item.key}`),
  );
  $("chosen-history").hidden = data.periods.length < 2;
  $("history-as").value = choices.history === "count" ? "count" : "";
  put("history-chart", historyChart(figures, period, choices.history !== "count"));
  put("history-table", historyRows(figures));
}
