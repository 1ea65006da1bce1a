// The reader's choices. They live in the address, so that a link, a reload and Back all show the same view.
import { data } from "page/data.js";

const DEFAULTS = {
  period: "",
  level: "",
  view: "",
  layer: "",
  place: "",
  direction: "from",
  anchor: "",
  per: "",
  scale: "",
  order: "",
  history: "",
  sort: "",
  search: "",
  at: "",
  ...data.opening,
};

export const choices = {};
let redraw;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name in DEFAULTS) choices[name] = given.get(name) ?? DEFAULTS[name];
}

// The period is always named: the same page, built again, opens on a later one.
export function fragment() {
  const made = Object.entries(choices).filter(([name, value]) => name === "period" || value !== DEFAULTS[name]);
  return `#${new URLSearchParams(made)}`;
}

// Records a choice that needs no drawing, or no step of its own in the browser's history.
export function remember(changes, method = "replaceState") {
  Object.assign(choices, changes);
  try {
    if (fragment() !== location.hash) history[method](null, "", fragment());
  } catch {
    // A mail or chat preview has no address to write to. The page still works there.
  }
}

export function choose(changes, method = "pushState") {
  remember(changes, method);
  return redraw();
}

export function followAddress(draw) {
  redraw = draw;
  const follow = () => {
    readAddress();
    draw();
  };
  addEventListener("popstate", follow);
  addEventListener("pageshow", (event) => event.persisted && follow());
  follow();
}
