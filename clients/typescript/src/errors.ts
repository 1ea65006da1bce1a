/** The errors that geoldp throws on purpose. Each message names the cause, and says what to do. */

/** The base of every error below. */
export class GeoldpError extends Error {
  override name = "GeoldpError";
}

/** An argument or a protocol file was refused, and nothing was changed. */
export class InvalidInput extends GeoldpError {
  override name = "InvalidInput";
}

/** The report would take the device past a privacy budget. Nothing was spent. */
export class BudgetExhausted extends GeoldpError {
  override name = "BudgetExhausted";
}

/** What is in storage cannot be trusted, so no report can be made from it. */
export class DamagedState extends GeoldpError {
  override name = "DamagedState";
}

/** The runtime, the bundle or the storage lacks something that has no safe substitute, such as a secure random source. */
export class Unsupported extends GeoldpError {
  override name = "Unsupported";
}

/** Runs a check, and says in its refusal what was being checked. */
export async function about<T>(subject: string, check: () => T | Promise<T>): Promise<T> {
  try {
    return await check();
  } catch (error) {
    throw error instanceof InvalidInput ? new InvalidInput(`${subject}: ${error.message}`) : error;
  }
}
