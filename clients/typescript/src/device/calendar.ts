/** UTC days in the Gregorian calendar, counted from 1970. Nothing here reads a locale or a time zone. */

import { shown } from "../checks.js";
import { InvalidInput } from "../errors.js";
import type { Period } from "../protocol/rules.js";

/** A UTC date as ISO 8601 text, such as "2026-03-02", or an instant, of which the UTC date is taken. */
export type Day = string | Date;

export const MILLISECONDS_A_DAY = 86_400_000;
const FIRST_DAY = -719_162; // 0001-01-01
const LAST_DAY = 2_932_896; // 9999-12-31
const CALENDAR_DATE = /^([0-9]{4})(-?)([0-9]{2})\2([0-9]{2})$/;
const WEEK_DATE = /^([0-9]{4})(-?)W([0-9]{2})(?:\2([1-7]))?$/;

export function readDay(day: unknown): number {
  const number =
    day instanceof Date ? dayAt(day.getTime()) : typeof day === "string" ? parse(day) : Number.NaN;
  if (isDay(number)) return number;
  throw new InvalidInput(
    `day must be a Date, or a UTC date as text such as "2026-03-02", not ${shown(day)}.`,
  );
}

export function isDay(day: number): boolean {
  return FIRST_DAY <= day && day <= LAST_DAY;
}

export function dayAt(time: number): number {
  return Math.floor(time / MILLISECONDS_A_DAY);
}

export function dayText(day: number): string {
  return dateOf(day).toISOString().slice(0, 10);
}

/** The first day of the day, the week from Monday, or the month that holds this day. */
export function periodStart(day: number, period: Period): number {
  if (period === "week") return day - ((dateOf(day).getUTCDay() + 6) % 7);
  return period === "month" ? day - dateOf(day).getUTCDate() + 1 : day;
}

/** NaN for text that is no date. `Date.parse` would take 30 February, and differs between engines. */
function parse(text: string): number {
  const [, year, , month, dayOfMonth] = CALENDAR_DATE.exec(text) ?? [];
  if (year) {
    const day = dayOf(Number(year), Number(month), Number(dayOfMonth));
    return dayText(day) === `${year}-${month}-${dayOfMonth}` ? day : Number.NaN;
  }
  const [, weekYear, , week, weekday = 1] = WEEK_DATE.exec(text) ?? [];
  const monday = periodStart(dayOf(Number(weekYear), 1, 4), "week") + 7 * (Number(week) - 1);
  const isInItsYear = dateOf(monday + 3).getUTCFullYear() === Number(weekYear);
  return isInItsYear ? monday + Number(weekday) - 1 : Number.NaN;
}

function dayOf(year: number, month: number, dayOfMonth: number): number {
  // `Date.UTC` would read the year 8 as 1908.
  return dayAt(new Date(0).setUTCFullYear(year, month - 1, dayOfMonth));
}

function dateOf(day: number): Date {
  return new Date(day * MILLISECONDS_A_DAY);
}
