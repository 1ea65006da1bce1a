/** Strict checks of arguments. Nothing is rounded, parsed or wrapped around to make it fit. */

import { InvalidInput } from "./errors.js";

/** A value as a message quotes it. */
export function shown(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (isObject(value) && !(value instanceof Date)) return "an object";
  const text = typeof value === "string" ? JSON.stringify(value) : String(value);
  return text.length <= 60 ? text : `${text.slice(0, 57)}...`;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isIndex(value: unknown, size: number): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) < size;
}

/** A safe integer or a bigint: the numbers whose text is the same in every language. */
export function isWhole(value: unknown): value is number | bigint {
  return Number.isSafeInteger(value) || typeof value === "bigint";
}

/** Answers pass through this, and messages reach crash reporters, so it never quotes the value. */
export function checkFinite(name: string, value: unknown): number {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (typeof number === "number" && Number.isFinite(number)) return number;
  throw new InvalidInput(`${name} must be a finite number.`);
}

export function checkBetween(name: string, value: unknown, low: number, high: number): number {
  const number = checkFinite(name, value);
  if (low <= number && number <= high) return number;
  throw new InvalidInput(`${name} must lie between ${low} and ${high}, not ${number}.`);
}

export function checkInteger(name: string, value: unknown, low: number, high: number): number {
  if (typeof value === "number" && Number.isInteger(value) && low <= value && value <= high) return value;
  throw new InvalidInput(`${name} must be a whole number from ${low} to ${high}, not ${shown(value)}.`);
}

export function checkEpsilon(name: string, value: unknown): number {
  return checkBetween(name, value, 0.001, 20);
}
