/**
 * Some clients reject a property that offers `null`. So where `null` and leaving the property out
 * mean the same, it is listed as an optional one, and the SDK translates.
 */

import { isObject } from "../json.ts";
import { LENIENT, UNDEFINED } from "./marks.ts";
import type { JsonSchema } from "./standard.ts";

/** Whether the schema names `null` among its values. */
export function offersNull(schema: JsonSchema): boolean {
  return schema.type === "null" || Boolean(schema.anyOf?.some(offersNull));
}

/** Whether the schema says nothing of its value's type. */
export function isAnything(schema: JsonSchema): boolean {
  if (schema.anyOf) return schema.anyOf.some(isAnything);
  return !schema.type && !schema.$ref && !isNever(schema);
}

export function isNever(schema: JsonSchema): boolean {
  return (isObject(schema.not) && Object.keys(schema.not).length === 0) || Boolean(schema.anyOf?.every(isNever));
}

export function mayBeUndefined(schema: JsonSchema): boolean {
  return Boolean(schema[UNDEFINED] || schema.anyOf?.some(mayBeUndefined));
}

/** Whether a property's fallback also stands in when it is left out. */
export function isCaught(schema: JsonSchema): boolean {
  return schema[LENIENT] === "caught" || Boolean(schema.anyOf?.some(isCaught));
}

/** Whether the handler gets `null` for a property that the caller leaves out. */
export function absentIsNull(object: JsonSchema, name: string, property: JsonSchema): boolean {
  if (!offersNull(property) || isAnything(property)) return false;
  if ("default" in property) return property.default === null;
  return Boolean(object.required?.includes(name)) && !isCaught(property) && !mayBeUndefined(property);
}
