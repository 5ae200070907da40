/**
 * A nullable property is listed as an optional one, because clients reject a property that offers
 * `null`. This translates values between the library's schema and the listed one.
 */

import { type JsonObject, isObject } from "../json.ts";
import { resolve } from "./inline.ts";
import type { JsonSchema } from "./standard.ts";

/** Whether the schema names `null` among its values. */
function offersNull(schema: JsonSchema): boolean {
  const cases = schema.anyOf ?? schema.oneOf ?? [];
  return [schema.type].flat().includes("null") || schema.const === null || Boolean(schema.enum?.includes(null)) || cases.some(offersNull);
}

/** Also true of a schema that allows any value. */
export function acceptsNull(schema: JsonSchema): boolean {
  return offersNull(schema) || !["type", "enum", "const", "anyOf", "oneOf", "allOf"].some((keyword) => keyword in schema);
}

/** Whether `value` has the tags that mark this case of a union. */
function fits({ properties = {} }: JsonSchema, value: unknown): boolean {
  return !isObject(value) || Object.entries(properties).every(([name, property]) => {
    const tags = "const" in property ? [property.const] : property.enum;
    return !tags || value[name] === undefined || tags.includes(value[name]);
  });
}

/** Calls `visit` with each object in `value`, and each schema that describes it. */
function eachObject(root: JsonSchema, value: unknown, visit: (object: JsonObject, schema: JsonSchema) => void): void {
  function walk(schema: JsonSchema | boolean | undefined, value: unknown): void {
    if (typeof value !== "object" || value === null || typeof schema !== "object") return;
    if (schema.$ref) walk(resolve(root, schema.$ref), value);
    for (const part of schema.allOf ?? []) walk(part, value);
    for (const each of schema.anyOf ?? schema.oneOf ?? []) if (fits(each, value)) walk(each, value);
    if (!isObject(value)) return (value as unknown[]).forEach((item, at) => walk(schema.prefixItems?.[at] ?? schema.items, item));
    for (const [name, member] of Object.entries(value)) walk(schema.properties?.[name] ?? schema.additionalProperties, member);
    visit(value, schema);
  }
  walk(root, value);
}

/** Sets to `null` each nullable property that `root` requires and `value` leaves out. */
export function restoreNulls(root: JsonSchema, value: unknown): void {
  eachObject(root, value, (object, { properties = {}, required = [] }) => {
    for (const name of required) if (!(name in object) && offersNull(properties[name] ?? {})) object[name] = null;
  });
}

/** Leaves out each property of `value` that `root` describes and that is `null`. */
export function dropNulls(root: JsonSchema, value: unknown): void {
  eachObject(root, value, (object, { properties = {} }) => {
    for (const name of Object.keys(properties)) if (object[name] === null) delete object[name];
  });
}
