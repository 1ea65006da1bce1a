/** The shortest decimal that reads back as this finite number, with no exponent: 2, 0.5, 0.00001. */
export function plain(number: number): string {
  const [mantissa = "", exponent] = String(Math.abs(number)).split("e");
  const sign = number < 0 ? "-" : "";
  if (exponent === undefined) return sign + mantissa;
  const digits = mantissa.replace(".", "");
  const power = Number(exponent);
  return sign + (power < 0 ? `0.${"0".repeat(-power - 1)}${digits}` : digits.padEnd(power + 1, "0"));
}
