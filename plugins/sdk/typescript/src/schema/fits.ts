/**
 * Checks a JSON value against a JSON Schema. The SDK tells the cases of a union apart with it, and
 * `TestHost` stands in for the host's check. It passes over formats, as the host does, and over
 * `unevaluatedProperties` and `unevaluatedItems`.
 */

import { type JsonObject, isObject } from "../json.ts";
import { memberSchemas, resolve } from "./inline.ts";
import { LENIENT, UNDEFINED } from "./marks.ts";
import { offersNull } from "./nulls.ts";
import { matches } from "./pattern.ts";
import { type JsonSchema, typeOf } from "./standard.ts";

type Subschema = JsonSchema | boolean | undefined;

/** Why a value does not fit, and where within it. */
export interface Misfit {
  path: (string | number)[];
  message: string;
}

function wrong(message: string): Misfit {
  return { path: [], message };
}

function isEqual(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  const keys = Object.keys(a);
  if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && isEqual((a as JsonObject)[key], (b as JsonObject)[key]));
}

function hasType(value: unknown, type: string): boolean {
  return type === "integer" ? typeof value === "bigint" || Number.isInteger(value) : type === typeOf(value);
}

function countWithin(schema: JsonSchema, unit: "Length" | "Items" | "Properties", count: number, noun: string): Misfit | undefined {
  if (count < Number(schema[`min${unit}`])) return wrong(`must have at least ${String(schema[`min${unit}`])} ${noun}`);
  if (count > Number(schema[`max${unit}`])) return wrong(`must have at most ${String(schema[`max${unit}`])} ${noun}`);
  return undefined;
}

function checkNumber(schema: JsonSchema, value: number): Misfit | undefined {
  if (value < Number(schema.minimum)) return wrong(`must be at least ${String(schema.minimum)}`);
  if (value > Number(schema.maximum)) return wrong(`must be at most ${String(schema.maximum)}`);
  if (value <= Number(schema.exclusiveMinimum)) return wrong(`must be more than ${String(schema.exclusiveMinimum)}`);
  if (value >= Number(schema.exclusiveMaximum)) return wrong(`must be less than ${String(schema.exclusiveMaximum)}`);
  // Fifteen digits hide the error of dividing 0.3 by 0.1.
  const quotient = Number((value / Number(schema.multipleOf)).toPrecision(15));
  return quotient % 1 ? wrong(`must be a multiple of ${String(schema.multipleOf)}`) : undefined;
}

function checkString(schema: JsonSchema, value: string): Misfit | undefined {
  if (typeof schema.pattern === "string" && !matches(schema.pattern, value)) return wrong(`must match ${schema.pattern}`);
  const isBounded = "minLength" in schema || "maxLength" in schema;
  return isBounded ? countWithin(schema, "Length", [...value].length, "characters") : undefined;
}

class Check {
  readonly #root: JsonSchema;
  readonly #isLenient: boolean;

  constructor(root: JsonSchema, isLenient: boolean) {
    this.#root = root;
    this.#isLenient = isLenient;
  }

  value(schema: Subschema, value: unknown): Misfit | undefined {
    if (typeof schema !== "object") return schema === false ? wrong("is not allowed") : undefined;
    if (this.#isLenient && (schema[LENIENT] || (value === null && schema[UNDEFINED]))) return undefined;
    if (schema.type && ![schema.type].flat().some((type) => hasType(value, type))) return wrong(`must be of type ${String(schema.type)}`);
    const allowed = "const" in schema ? [schema.const] : schema.enum;
    if (allowed && !allowed.some((each) => isEqual(each, value))) return wrong(`must be one of ${JSON.stringify(allowed)}`);
    return this.#byType(schema, value) ?? this.#combined(schema, value);
  }

  #byType(schema: JsonSchema, value: unknown): Misfit | undefined {
    if (typeof value === "string") return checkString(schema, value);
    if (typeOf(value) === "number") return checkNumber(schema, Number(value));
    if (Array.isArray(value)) return this.#list(schema, value);
    return isObject(value) ? this.#object(schema, value) : undefined;
  }

  #combined(schema: JsonSchema, value: unknown): Misfit | undefined {
    const fits = (each: unknown): boolean => this.value(each as Subschema, value) === undefined;
    if (schema.anyOf && !schema.anyOf.some(fits)) return wrong("fits none of its choices");
    if (schema.oneOf && schema.oneOf.filter(fits).length !== 1) return wrong("must fit exactly one of its choices");
    if ("not" in schema && fits(schema.not)) return wrong("is not allowed");
    const parts: unknown[] = [...(schema.allOf ?? [])];
    if (schema.$ref) parts.push(resolve(this.#root, schema.$ref));
    if ("if" in schema) parts.push(fits(schema.if) ? schema.then : schema.else);
    for (const part of parts) {
      const found = this.value(part as Subschema, value);
      if (found) return found;
    }
    return undefined;
  }

  #list(schema: JsonSchema, items: unknown[]): Misfit | undefined {
    for (const [at, item] of items.entries()) {
      const found = this.value(schema.prefixItems?.[at] ?? schema.items, item);
      if (found) return { ...found, path: [at, ...found.path] };
      if (schema.uniqueItems && items.slice(0, at).some((earlier) => isEqual(earlier, item))) return wrong("must not repeat an item");
    }
    if ("contains" in schema && items.every((item) => this.value(schema.contains as Subschema, item))) return wrong("lacks an item that it must contain");
    return countWithin(schema, "Items", items.length, "items");
  }

  #object(schema: JsonSchema, object: JsonObject): Misfit | undefined {
    for (const name of schema.required ?? []) {
      const mayBeAbsent = (): boolean => memberSchemas(schema, name).some((member) => isObject(member) && (offersNull(member) || member[LENIENT]));
      if (!Object.hasOwn(object, name) && !(this.#isLenient && mayBeAbsent())) return { path: [name], message: "is required" };
    }
    const names = Object.keys(object);
    for (const name of names) {
      let found = this.value(schema.propertyNames as Subschema, name);
      for (const member of memberSchemas(schema, name)) found ??= this.value(member, object[name]);
      if (found) return { ...found, path: [name, ...found.path] };
    }
    return countWithin(schema, "Properties", names.length, "properties");
  }
}

/** The first reason why `value` does not fit `schema`, which is a part of `root`. */
export function misfit(root: JsonSchema, schema: JsonSchema, value: unknown): Misfit | undefined {
  return new Check(root, false).value(schema, value);
}

/** Whether `value` may pass a library's own schema, once the nulls that it leaves out are put back. */
export function mayFit(root: JsonSchema, schema: JsonSchema, value: unknown): boolean {
  return new Check(root, true).value(schema, value) === undefined;
}
