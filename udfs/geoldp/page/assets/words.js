// Numbers and verdicts in a reader's words.
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });
const exact = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

export const isKnown = (value) => !Number.isNaN(value);

export const number = (value) => (Math.abs(value) < 10 ? short : whole).format(value + 0);

export const tick = (value, top) => (top < 50_000 ? exact : compact).format(value);

export function percent(share) {
  const points = 100 * Math.min(share, 1);
  return `${points < 1 ? short.format(points) : points.toFixed(1)}%`;
}

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

// "check-ins, at most 10 a device and week" is said in full once, under the title.
export const unitOf = (period) => period.unit.split(",")[0];

// The largest of 1, 2, 5, 10, 20... that is at most the value.
export function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((step) => step * power <= value) ?? 1);
}

// Up to two significant digits.
export function roundUp(value) {
  const step = 10 ** (Math.floor(Math.log10(value)) - 1);
  return value && Number((Math.ceil(value / step - 1e-9) * step).toPrecision(2));
}

// Zero and up to four more round numbers that do not pass the top.
export function ticksTo(top) {
  const step = [1, 2, 2.5, 5].map((times) => times * roundDown(top / 5)).find((each) => top / each < 5);
  return Array.from({ length: Math.floor(top / step + 1e-9) + 1 }, (_, at) => at * step);
}

export function range(item, format = number) {
  return isKnown(item.low) ? `${format(item.low)} to ${format(item.high)}` : "no range";
}

// What can still be said of an item that is not released.
export function ceiling(item, period, unit = "") {
  if (!(item.high < period.total)) return "too few reports to say";
  return `at most about ${number(roundUp(item.high))} ${unit}`.trim();
}

export function amount(item, period) {
  if (!item.isReleased) return ceiling(item, period, unitOf(period));
  return `about ${number(item.count)} ${unitOf(period)}`;
}

export function amountInFull(item, period) {
  if (!item.isReleased) return amount(item, period);
  const likely = isKnown(item.low) ? `likely ${range(item)}` : "no range";
  return `${amount(item, period)} (${likely}), ${percent(item.count / period.total)} of all`;
}

export function ranks({ rankLow, rankHigh }) {
  if (!isKnown(rankLow)) return "";
  return rankLow === rankHigh ? number(rankLow) : `${number(rankLow)} to ${number(rankHigh)}`;
}

export const verdict = (change) => (change > 0 ? "grew" : change < 0 ? "shrank" : change === 0 ? "cannot tell" : "");

// The warehouse's caveats on these items' tests of change, each once.
export const changeNotes = (items) => [...new Set(items.map((item) => item.changeNote))].map((note) => note && ` ${note}`);

export const points = (change) => `${short.format(Math.abs(100 * change))} percentage points`;
