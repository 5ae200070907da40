/** Turns arguments that fit the listed schema into the value that the library's validator expects. */

import { type JsonObject, define, isObject } from "../json.ts";
import { likelyCases } from "./cases.ts";
import { mayFit } from "./fits.ts";
import { declared, memberSchemas, resolve } from "./inline.ts";
import { LENIENT, NATIVE, type Native } from "./marks.ts";
import { mend } from "./mend.ts";
import { intersect } from "./merge.ts";
import { toNative } from "./natives.ts";
import { isCaught, offersNull } from "./nulls.ts";
import type { Checked, Issue, JsonSchema } from "./standard.ts";

export interface DecodeOptions {
  /** The parts of the schema whose values need no decoding. */
  plainParts: Set<JsonSchema>;
  /** Whether the value holds an integer that only a `bigint` keeps. */
  hasBigints: boolean;
  /** Whether what a preprocessing function is to get is decoded too, and not left as it was sent. */
  prepares: boolean;
}

const ANYTHING: JsonSchema = {};

class Decoder {
  readonly issues: Issue[] = [];
  readonly #path: (string | number)[] = [];
  readonly #root: JsonSchema;
  readonly #options: DecodeOptions;

  constructor(root: JsonSchema, options: DecodeOptions) {
    this.#root = root;
    this.#options = options;
  }

  decode(schema: JsonSchema, value: unknown): unknown {
    if (schema === ANYTHING && !this.#options.hasBigints) return value;
    if (schema[LENIENT]) return this.#lenient(schema, value);
    if (schema.$ref) return this.decode(resolve(this.#root, schema.$ref), value);
    if (!schema.anyOf) return this.#native(schema, this.#within(schema, value));
    // An intersection with a union has properties of its own beside those of each case.
    const cases = schema.properties ? schema.anyOf.map((each) => intersect([each, { ...schema, anyOf: each.anyOf }])) : schema.anyOf;
    return this.#first(likelyCases(this.#root, cases, value), value);
  }

  /** Decodes by the first schema that raises no issue, or else by the first of all. */
  #first(schemas: JsonSchema[], value: unknown): unknown {
    const count = this.issues.length;
    if (schemas.length > 1) {
      for (const schema of schemas) {
        const decoded = this.decode(schema, value);
        if (this.issues.length === count) return decoded;
        this.issues.length = count;
      }
    }
    return this.decode(schemas[0] ?? ANYTHING, value);
  }

  /** What does not fit goes to the library as it is, which may yet make something of it. */
  #lenient(schema: JsonSchema, value: unknown): unknown {
    const { [LENIENT]: leniency, ...strict } = schema;
    if (leniency === "prepared" && !this.#options.prepares) return this.decode(ANYTHING, value);
    const meant = mayFit(this.#root, strict, value) ? value : mend(this.#root, [strict], value);
    const count = this.issues.length;
    if (meant === value || leniency === "prepared" || mayFit(this.#root, strict, meant)) {
      const decoded = this.decode(strict, meant);
      if (this.issues.length === count) return decoded;
      this.issues.length = count;
    }
    return this.decode(ANYTHING, value);
  }

  #native(schema: JsonSchema, value: unknown): unknown {
    const kind = schema[NATIVE] as Native | undefined;
    if (kind) {
      const made = toNative(kind, value);
      if ("value" in made) return made.value;
      this.issues.push({ path: [...this.#path], message: `must be ${made.expected}` });
    } else if (typeof value === "bigint") {
      this.issues.push({ path: [...this.#path], message: `${value} is too large for a JavaScript number to hold exactly` });
    }
    return value;
  }

  #member(key: string | number, schema: JsonSchema | boolean | undefined, value: unknown): unknown {
    if (!this.#options.hasBigints && (typeof schema !== "object" || this.#options.plainParts.has(schema))) return value;
    this.#path.push(key);
    const decoded = this.decode(typeof schema === "object" ? schema : ANYTHING, value);
    this.#path.pop();
    return decoded;
  }

  #within(schema: JsonSchema, value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (isObject(value)) return this.#object(schema, value);
    return (value as unknown[]).map((item, at) => this.#member(at, schema.prefixItems?.[at] ?? schema.items, item));
  }

  #object(schema: JsonSchema, object: JsonObject): JsonObject {
    const decoded = { ...object };
    for (const name in object) {
      if (object[name] === null && this.#ignoresNull(schema, name)) delete decoded[name];
      else decoded[name] = this.#member(name, declared(schema, name) ?? memberSchemas(schema, name)[0], object[name]);
    }
    for (const name of schema.required ?? []) {
      const property = Object.hasOwn(object, name) ? undefined : declared(schema, name);
      if (property && offersNull(property) && !isCaught(property)) define(decoded, name, null);
    }
    return decoded;
  }

  /** Coercion would make 0 or "null" of a `null` that stands for an optional property left out. */
  #ignoresNull(schema: JsonSchema, name: string): boolean {
    const property = declared(schema, name);
    if (!property?.[LENIENT] || offersNull(property) || schema.required?.includes(name)) return false;
    return property[LENIENT] === "coerced" || (property[LENIENT] === "prepared" && this.#options.prepares);
  }
}

/** Leaves `value` as it is. */
export function decode(root: JsonSchema, value: unknown, options: DecodeOptions): Checked {
  const decoder = new Decoder(root, options);
  const decoded = decoder.decode(root, value);
  return decoder.issues.length > 0 ? { issues: decoder.issues } : { value: decoded };
}
