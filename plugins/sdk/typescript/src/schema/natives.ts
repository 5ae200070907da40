/** Makes the values that JSON lacks from their forms in JSON. */

import { isObject } from "../json.ts";
import { fromBase64 } from "../values/base64.ts";
import { type Native, bufferClass } from "./marks.ts";

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)$/i;

/** A Date has whole milliseconds, so further digits are cut off. */
function toDate(text: string): Date | undefined {
  const [, day = "", time, fraction = "", offset] = RFC_3339.exec(text) ?? [];
  // Engines take February 30 as a day in March.
  if (!offset || !new Date(`${day}T00:00:00Z`).toJSON()?.startsWith(day)) return undefined;
  const date = new Date(`${day}T${time}.${fraction.padEnd(3, "0").slice(0, 3)}${offset.toUpperCase()}`);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

function toBigint(value: unknown): bigint | undefined {
  // The digits of a large number are those that were sent, which its binary value need not be.
  return typeof value === "bigint" || (typeof value === "number" && Number.isInteger(value)) ? BigInt(String(value)) : undefined;
}

function toMapByNumber(object: object): Map<number, unknown> | undefined {
  const entries = Object.entries(object);
  if (entries.some(([key]) => String(Number(key)) !== key)) return undefined;
  return new Map(entries.map(([key, member]) => [Number(key), member]));
}

function fromText(convert: (text: string) => unknown): (value: unknown) => unknown {
  return (value) => (typeof value === "string" ? convert(value) : undefined);
}

/** Each kind's form in words, and a function that gives `undefined` or throws at anything else. */
const CONVERSIONS: Record<Native, [form: string, convert: (value: unknown) => unknown]> = {
  date: ["a date and time with an offset, such as 2030-01-31T12:00:00Z", fromText(toDate)],
  bigint: ["an integer, written in digits", toBigint],
  bytes: ["Base64", fromText(fromBase64)],
  buffer: ["Base64", fromText((text) => bufferClass.current?.from(fromBase64(text)))],
  "array buffer": ["Base64", fromText((text) => fromBase64(text).slice().buffer)],
  url: ["a URL", fromText((text) => new URL(text))],
  set: ["a list", (value) => (Array.isArray(value) ? new Set(value) : undefined)],
  map: ["an object", (value) => (isObject(value) ? new Map(Object.entries(value)) : undefined)],
  "map by number": ["an object with numbers as keys", (value) => (isObject(value) ? toMapByNumber(value) : undefined)],
};

/** The value for the handler, or else what the JSON should have been. */
export function toNative(kind: Native, value: unknown): { value: unknown } | { expected: string } {
  const [expected, convert] = CONVERSIONS[kind];
  try {
    const converted = convert(value);
    return converted === undefined ? { expected } : { value: converted };
  } catch {
    return { expected };
  }
}
