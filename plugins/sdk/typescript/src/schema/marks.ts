/**
 * What a library's schema does that JSON Schema cannot say. The adapters in `vendors` note it under
 * these keywords, which the SDK reads and never lists.
 */

import type { JsonSchema } from "./standard.ts";

/** The value has this type in the handler, and the node describes its form in JSON. */
export const NATIVE = "toolbay:native";
export type Native = "date" | "bigint" | "bytes" | "buffer" | "array buffer" | "url" | "set" | "map" | "map by number";

/** The library takes more than the node describes: it coerces, has a fallback, or preprocesses. */
export const LENIENT = "toolbay:lenient";
export type Leniency = "coerced" | "caught" | "prepared";

/** The value may be `undefined`, which JSON leaves out of an object and writes as `null` in a list. */
export const UNDEFINED = "toolbay:undefined";

/** No JSON gives a value of this type, which the mark names. */
export const UNFIT = "toolbay:unfit";

export const MARKS = [NATIVE, LENIENT, UNDEFINED, UNFIT];

const BASE64: JsonSchema = { type: "string", contentEncoding: "base64" };

const FORMS: Record<Native, JsonSchema> = {
  date: { type: "string", format: "date-time" },
  bigint: { type: "integer" },
  bytes: BASE64,
  buffer: BASE64,
  "array buffer": BASE64,
  url: { type: "string" },
  set: { type: "array" },
  map: { type: "object" },
  "map by number": { type: "object" },
};

export function native(kind: Native): JsonSchema {
  return { ...FORMS[kind], [NATIVE]: kind };
}

export function unfit(what: string): JsonSchema {
  return { not: {}, [UNFIT]: what };
}

export function onlyUndefined(): JsonSchema {
  return { not: {}, [UNDEFINED]: true };
}

const BY_CLASS = new Map<unknown, Native>([
  [Date, "date"],
  [Uint8Array, "bytes"],
  [ArrayBuffer, "array buffer"],
  [URL, "url"],
  [Set, "set"],
  [Map, "map"],
]);

/** The schema of a class's instances. A result may hold any, since its members or its `toJSON` are written. */
export function instanceOf(type: { name: string; prototype: unknown }, side: "input" | "output"): JsonSchema {
  const kind = BY_CLASS.get(type);
  if (kind) return native(kind);
  // A plugin has a Buffer only if it uses one, so the SDK must not name the global.
  if (type.prototype instanceof Uint8Array && "isBuffer" in type) {
    bufferClass.current = type as unknown as BufferClass;
    return native("buffer");
  }
  const isJson = type === Object || type === Array;
  return side === "output" || isJson ? {} : unfit(`an instance of ${type.name}`);
}

type BufferClass = { from(bytes: Uint8Array): Uint8Array };

/** The class behind the mark "buffer", once a schema has named it. */
export const bufferClass: { current?: BufferClass } = {};

/** What a value must be like, beyond its type. */
export const CONSTRAINTS = [
  ...["pattern", "minLength", "maxLength", "contentEncoding"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["minItems", "maxItems", "minProperties", "maxProperties", "allOf"],
];

export function remove(schema: JsonSchema, keywords: readonly string[]): void {
  for (const keyword of keywords) if (keyword in schema) delete schema[keyword];
}
