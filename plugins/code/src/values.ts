/** A script's values as text for the model. */

/** What `JSON.stringify` would refuse, or write as `{}`. */
function writable(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (typeof value === "function") return "[a function]";
  if (value instanceof Promise) return "[a Promise that was not awaited]";
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set || value instanceof Uint8Array) return [...value];
  return value;
}

/** Text stays as it is, and data becomes JSON. It throws if the value contains itself. */
export function asText(value: unknown): string {
  const simple = writable("", value);
  if (typeof simple !== "object" || simple === null) return String(simple);
  return JSON.stringify(simple, writable) ?? "undefined";
}

/** Like `asText`, but it never throws. */
export function shown(value: unknown): string {
  try {
    return asText(value);
  } catch {
    return "[a value that JSON cannot hold]";
  }
}
