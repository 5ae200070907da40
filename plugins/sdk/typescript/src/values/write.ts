/** Writes a handler's values as JSON, where `JSON.stringify` would lose some of them in silence. */

import { toBase64 } from "./base64.ts";

/** What `JSON.stringify` makes of NaN, of a Map or Set, of a typed array and of a Buffer. */
const SIGNS_OF_LOSS = ["null", "{}", '{"0":', '"Buffer"'];

/** The host takes the integers that 64 bits hold, with or without a sign. */
const SMALLEST = -(2n ** 63n);
const LARGEST = 2n ** 64n - 1n;

/** Deeper than the host takes, which is how a value that contains itself shows. */
const DEEPEST = 200;

type Path = (string | number)[];

/** Its message speaks of a result. Whoever writes something else words it anew from the fields. */
export class Unwritable extends TypeError {
  /** The keys that lead to the value, with dots between them. */
  readonly place: string;
  readonly what: string;

  constructor(path: Path, what: string) {
    const place = path.slice(0, 20).join(".");
    super(path.length > 0 ? `The result's ${place} is ${what}` : `The result is ${what}`);
    this.place = place;
    this.what = what;
  }
}

/** Whether `JSON.stringify` has written all that the value holds. Calls are dear in the engine, so it makes few. */
function isOrdinary(value: object): boolean {
  const { constructor, toJSON } = value as { constructor?: unknown; toJSON?: unknown };
  if ((constructor !== Object && constructor !== Array) || toJSON) return value instanceof Date && !Number.isNaN(value.getTime());
  const members: unknown[] = constructor === Array ? (value as unknown[]) : Object.values(value);
  for (let at = 0; at < members.length; at++) {
    const member = members[at];
    // Only a finite number less itself is 0.
    if (typeof member === "number" && member - member !== 0) return false;
    if (typeof member === "object" && member !== null && !isOrdinary(member)) return false;
  }
  return true;
}

function writeMembers(members: Iterable<[unknown, unknown]>, path: Path): string {
  const written = new Map<string, string>();
  for (const [key, member] of members) {
    if (!["string", "number", "bigint"].includes(typeof key)) throw new Unwritable(path, "a Map with a key that is neither text nor a number");
    const name = String(key);
    if (written.has(name)) throw new Unwritable(path, `a Map with two keys that are written as "${name}"`);
    const text = write(member, [...path, name]);
    if (text !== undefined) written.set(name, `${JSON.stringify(name)}:${text}`);
  }
  return `{${[...written.values()].join(",")}}`;
}

function writeObject(value: object, path: Path): string | undefined {
  if (path.length > DEEPEST) throw new Unwritable(path, "nested too deeply, or contains itself");
  if (value instanceof Date && Number.isNaN(value.getTime())) throw new Unwritable(path, "an invalid Date");
  if (value instanceof Uint8Array) return `"${toBase64(value)}"`;
  if (value instanceof ArrayBuffer) return `"${toBase64(new Uint8Array(value))}"`;
  if (value instanceof DataView) return `"${toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))}"`;
  if ("toJSON" in value && typeof value.toJSON === "function") {
    const converted: unknown = value.toJSON(String(path.at(-1) ?? ""));
    if (converted !== value) return write(converted, path);
  }
  if (value instanceof Map) return writeMembers(value, path);
  if (Array.isArray(value) || value instanceof Set || ArrayBuffer.isView(value)) {
    const items = Array.from(value as Iterable<unknown>, (item, at) => write(item, [...path, at]) ?? "null");
    return `[${items.join(",")}]`;
  }
  if (value instanceof Number || value instanceof String || value instanceof Boolean) return write(value.valueOf(), path);
  return writeMembers(Object.entries(value), path);
}

function write(value: unknown, path: Path): string | undefined {
  if (typeof value === "number" && !Number.isFinite(value)) throw new Unwritable(path, `${value}, which JSON cannot hold`);
  if (typeof value === "bigint") {
    if (value < SMALLEST || value > LARGEST) throw new Unwritable(path, "an integer of over 64 bits; return it as text");
    return String(value);
  }
  return typeof value === "object" && value !== null ? writeObject(value, path) : JSON.stringify(value);
}

/**
 * Replaces each half of a surrogate pair that stands alone, as when `slice` has cut an emoji, with
 * U+FFFD. UTF-8 cannot hold one, and text blocks lose it in the same way. `json` is from
 * `JSON.stringify`, which escapes only such halves.
 */
export function wellFormed(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\\\|\\ud[89a-f][0-9a-f]{2}/g, (escape) => (escape === "\\\\" ? escape : "\uFFFD"));
}

/** The engine's own writer is many times as quick, so it goes first. */
function writeQuickly(value: unknown): string | undefined {
  try {
    const json = JSON.stringify(value);
    return SIGNS_OF_LOSS.some((sign) => json.includes(sign)) && !isOrdinary([value]) ? undefined : json;
  } catch {
    return undefined;
  }
}

/**
 * A Date becomes RFC 3339 text, bytes become Base64, a Set a list, a Map an object and a `bigint` an
 * integer. What JSON cannot hold is an error that says where it is.
 */
export function toJson(value: unknown): string {
  return wellFormed(writeQuickly(value) ?? write(value, []) ?? "null");
}
