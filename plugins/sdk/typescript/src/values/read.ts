/** Reads JSON without rounding its integers. */

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_DIGITS = /\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d/;

/** Whether `test` holds for the value, or for one within it. */
export function holds(value: unknown, test: (leaf: unknown) => boolean): boolean {
  if (typeof value !== "object" || value === null) return test(value);
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (holds(member, test)) return true;
  }
  return false;
}

function isLarge(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** Whether `JSON.parse` may have changed an integer of `json`, in making `parsed`. */
export function mayBeRounded(parsed: unknown, json: string): boolean {
  // A search of the text is quicker than a walk through many values, but dearer to start.
  return (json.length < 200 || LONG_DIGITS.test(json)) && holds(parsed, isLarge);
}

/** Whether the token is an integer that would come back from a `number` as another. */
function isRounded(token: string): boolean {
  return /^-?\d{16,}$/.test(token) && String(Number(token)) !== token;
}

/** `quoted` is the same value as `parsed`, with the digits in place of each rounded integer. */
function withDigits(parsed: unknown, quoted: unknown): unknown {
  if (typeof parsed === "number") return typeof quoted === "string" ? BigInt(quoted) : parsed;
  if (typeof parsed !== "object" || parsed === null) return parsed;
  const members = parsed as Record<string, unknown>;
  for (const key of Object.keys(members)) members[key] = withDigits(members[key], (quoted as typeof members)[key]);
  return members;
}

/** Like `JSON.parse`, except that an integer that a `number` would change becomes a `bigint`. */
export function parseExact(json: string): unknown {
  const parsed: unknown = JSON.parse(json);
  if (!mayBeRounded(parsed, json)) return parsed;
  const quoted = json.replace(STRING_OR_NUMBER, (token) => (isRounded(token) ? `"${token}"` : token));
  return withDigits(parsed, JSON.parse(quoted));
}
