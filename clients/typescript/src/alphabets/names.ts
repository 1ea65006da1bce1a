/** What an id or a label may be: text that survives a CSV, a spreadsheet, SQL and a file name. */

import { shown } from "../checks.js";
import { InvalidInput } from "../errors.js";

const MAX_LABEL_LENGTH = 200;
const ID = /^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$/;
const SIGNED_NUMBER = /^[+-][0-9]+(\.[0-9]+)?$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: controls, line separators, lone surrogates and the BOM
const CONTROL = /[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff]/u;

/** `kind` says what the id names, such as "protocol". */
export function checkId(kind: string, text: unknown): string {
  if (typeof text === "string" && ID.test(text) && text.toLowerCase() !== "null") return text;
  throw new InvalidInput(
    `${shown(text)} is not a valid ${kind} id. An id is 1 to 64 ASCII letters, digits, "_", "." or "-", ` +
      'starts with a letter or a digit, and is not "null".',
  );
}

export function checkCell(cell: unknown): string {
  const fault = typeof cell === "string" ? faultOf(cell) : "is not text";
  if (fault) throw new InvalidInput(`the cell ${shown(cell)} ${fault}.`);
  return cell as string;
}

function faultOf(cell: string): string | undefined {
  if (!cell) return "is empty";
  if (cell.length > MAX_LABEL_LENGTH && Array.from(cell).length > MAX_LABEL_LENGTH) {
    return `is longer than ${MAX_LABEL_LENGTH} characters`;
  }
  if (CONTROL.test(cell)) return "holds a control character";
  if (cell !== cell.normalize("NFC")) return "is not in Unicode form NFC";
  if (cell !== cell.trim()) return "starts or ends with a space";
  if (cell.toLowerCase() === "null") return "would be read by dbt as a missing value";
  if (/^[=@+-]/.test(cell) && !SIGNED_NUMBER.test(cell)) return "would run as a formula in a spreadsheet";
  return undefined;
}
