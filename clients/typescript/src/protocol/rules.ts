/** The rules that a protocol sets a device: sampling, memoization, the budget, the cap, the pick, the calendar and the crowd. */

import type { Question } from "../alphabets/question.js";
import { checkBetween, checkEpsilon, checkInteger, shown } from "../checks.js";
import { InvalidInput } from "../errors.js";
import { Calendar, PERIOD_DAYS, type Period } from "./calendar.js";
import { CROWD_PARAMETERS, type Parameters } from "./parameters.js";

const PERIODS = Object.keys(PERIOD_DAYS) as Period[];

export interface Rules {
  readonly sampleRate: number;
  readonly memoEpsilon?: number;
  /** The cost of one spend: a fresh report, or under memoization a newly stored answer. */
  readonly price: number;
  /** At most `epsilon` in any `days` times 24 hours. */
  readonly budget?: { readonly epsilon: number; readonly days: number };
  readonly cap?: { readonly reports: number; readonly period: Period };
  /** Which of a period's answers the cap keeps. */
  readonly pick: "first" | "random";
  readonly calendar: Calendar;
  readonly maxTicks?: number;
  readonly crowd?: Crowd;
}

/** A shuffled batch of at least `size` reports is (epsilon, delta)-private. The totals hold at that delta. */
export interface Crowd {
  readonly size: number;
  readonly epsilon: number;
  readonly delta: number;
  readonly worstWeek: number;
  readonly worstMonth: number;
  readonly worstYear: number;
  readonly publicKey: string;
}

export function readRules(parameters: Parameters, question: Question): Rules {
  const epsilon = checkEpsilon("epsilon", parameters.epsilon);
  const memoEpsilon = parameters.memo_epsilon;
  if (memoEpsilon !== undefined && checkEpsilon("memo_epsilon", memoEpsilon) < epsilon) {
    throw new InvalidInput(`memo_epsilon (${memoEpsilon}) must be at least epsilon (${epsilon}).`);
  }
  checkQuestion(parameters, question);
  const price = memoEpsilon ?? epsilon;
  return Object.freeze({
    sampleRate: checkBetween("sample_rate", parameters.sample_rate ?? 1, 0.000001, 1),
    memoEpsilon,
    price,
    budget: readBudget(parameters, price),
    cap: readCap(parameters),
    pick: readPick(parameters),
    calendar: new Calendar(parameters.time_zone, parameters.week_start),
    maxTicks: parameters.max_ticks,
    crowd: readCrowd(parameters, epsilon),
  });
}

function checkQuestion({ yes_index, max_ticks }: Parameters, { only }: Question): void {
  if (yes_index !== undefined && (only?.kind !== "labels" || only.size !== 2)) {
    throw new InvalidInput("yes_index needs one alphabet of two labels.");
  }
  if (max_ticks !== undefined && only?.kind !== "labels" && only?.kind !== "buckets") {
    throw new InvalidInput("max_ticks needs one alphabet of labels or buckets, not a map or a product.");
  }
}

function readBudget({ budget, budget_days }: Parameters, price: number): Rules["budget"] {
  if (budget === undefined && budget_days === undefined) return undefined;
  if (budget === undefined || budget_days === undefined) {
    throw new InvalidInput("budget and budget_days go together.");
  }
  return {
    epsilon: checkBetween("budget, which pays for at least one report,", budget, price, 1_000_000),
    days: checkInteger("budget_days", budget_days, 1, 36_600),
  };
}

function readCap({ max_reports, report_period, memo_epsilon }: Parameters): Rules["cap"] {
  if (max_reports === undefined && report_period === undefined) {
    if (memo_epsilon === undefined) return undefined;
    throw new InvalidInput("memo_epsilon needs max_reports, which the intervals depend on.");
  }
  if (max_reports === undefined || report_period === undefined) {
    throw new InvalidInput("max_reports and report_period go together.");
  }
  const period = PERIODS.find((each) => each === report_period);
  if (!period)
    throw new InvalidInput(`report_period must be day, week or month, not ${shown(report_period)}.`);
  return { reports: checkInteger("max_reports", max_reports, 1, 1_000_000), period };
}

function readPick({ pick, max_reports }: Parameters): Rules["pick"] {
  if (pick === undefined) return "first";
  if (pick !== "random") throw new InvalidInput(`pick must be random or left out, not ${shown(pick)}.`);
  if (max_reports !== 1) {
    throw new InvalidInput("A random pick keeps one answer a period, so it needs max_reports 1.");
  }
  return pick;
}

function readCrowd(parameters: Parameters, localEpsilon: number): Crowd | undefined {
  const missing = CROWD_PARAMETERS.filter((name) => parameters[name] === undefined);
  if (missing.length === CROWD_PARAMETERS.length) return undefined;
  if (missing.length) throw new InvalidInput(`${missing[0]} is empty, but a shuffled protocol needs it.`);
  const set = parameters as Required<Parameters>;
  // The bound on a batch assumes fresh grr reports, each from another device.
  const isOnce = set.max_reports === 1 && (set.report_period === "day" || set.report_period === "week");
  if (set.mechanism !== "grr" || parameters.memo_epsilon !== undefined || !isOnce) {
    throw new InvalidInput(
      "A shuffled protocol takes one fresh grr report from each device in a day or a week.",
    );
  }
  const { crowd_epsilon: epsilon, crowd_worst_week: worstWeek } = set;
  const { crowd_worst_month: worstMonth, crowd_worst_year: worstYear } = set;
  if (epsilon <= 0 || epsilon > localEpsilon) {
    throw new InvalidInput(`crowd_epsilon must be above 0 and at most epsilon, not ${epsilon}.`);
  }
  if (worstWeek < epsilon || worstMonth < worstWeek || worstYear < worstMonth) {
    throw new InvalidInput("crowd_epsilon and the totals of a week, a month and a year must not fall.");
  }
  // The message never quotes the key, in case someone has pasted a private one.
  if (!/^[0-9a-f]{64}$/.test(set.public_key)) {
    throw new InvalidInput("public_key must be an X25519 public key, as 64 lower-case hex digits.");
  }
  const size = checkInteger("crowd_size", set.crowd_size, 2, 10_000_000);
  const delta = checkBetween("crowd_delta", set.crowd_delta, 1e-12, 0.01);
  return { size, epsilon, delta, worstWeek, worstMonth, worstYear, publicKey: set.public_key };
}
