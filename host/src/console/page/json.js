// JSON from plugins, whose integers may be too large for a JavaScript number.

/** @type {JSON & { rawJSON?: (text: string) => unknown, isRawJSON?: (value: unknown) => boolean }} */
const json = JSON;

/**
 * Parses so that `JSON.stringify` gives large integers back digit for digit, where the browser has `JSON.rawJSON`.
 * @param {string} text
 * @returns {unknown}
 */
export function parseExactly(text) {
  // A reviver makes parsing several times slower, and most answers have no use for it.
  return /(?<!\w)\d{16}/.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{ source?: string }} [context]
 */
function keepDigits(_key, value, context) {
  const isRounded = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isRounded && context?.source && json.rawJSON ? json.rawJSON(context.source) : value;
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !json.isRawJSON?.(value);
}

/**
 * Says why a text is not JSON, or gives null if it is.
 * @param {string} text
 */
export function jsonProblem(text) {
  try {
    JSON.parse(text);
    return null;
  } catch (error) {
    return `This is not JSON. ${/** @type {Error} */ (error).message}`;
  }
}
