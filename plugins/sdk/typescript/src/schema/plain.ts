/** Rewrites a library's JSON Schema into the plain form that every client accepts. */

import { isObject } from "../json.ts";
import { mapChildren } from "./inline.ts";
import { either, flattenChoice, intersect } from "./merge.ts";
import { acceptsNull } from "./nulls.ts";
import type { JsonSchema } from "./standard.ts";

const ANY_VALUE: JsonSchema[] = [
  { type: "string" },
  { type: "number" },
  { type: "boolean" },
  { type: "object", properties: {} },
  { type: "array", items: {} },
];

/** Lookaround and backreferences, which validators that run in linear time refuse. */
const BACKTRACKING = /\(\?<?[=!]|\\[1-9k]/;

function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** Spells a `const`, a list of types, `oneOf` and `allOf` with `enum` and `anyOf` alone. */
function respell(schema: JsonSchema): JsonSchema {
  const { const: constant, oneOf, allOf, ...rest } = schema;
  if (allOf) return respell(intersect([...allOf.map(respell), { ...rest, ...(oneOf && { oneOf }) }]));
  if (oneOf) rest.anyOf = oneOf;
  if ("const" in schema) rest.enum = [constant];
  if (typeof rest.type === "string" || rest.anyOf) return rest;
  const types = rest.type ?? [...new Set(rest.enum?.map(typeOf))];
  if (types.length === 0) return rest;
  const { title, description, default: fallback, ...keywords } = rest;
  const ofType = (type: string): JsonSchema => {
    const values = rest.enum?.filter((value) => typeOf(value) === (type === "integer" ? "number" : type));
    return { ...keywords, type, ...(values && { enum: values }) };
  };
  return JSON.parse(JSON.stringify({ title, description, default: fallback, anyOf: types.map(ofType) }));
}

/** Moves a choice's common type, or its only case, up into the schema itself. */
function tidyChoice(schema: JsonSchema): JsonSchema {
  const { anyOf, ...rest } = schema;
  if (!anyOf?.length) return schema;
  const choice = either(anyOf);
  const description = [rest.description, choice.description].filter(Boolean).join("\n");
  return { ...choice, ...rest, ...(description && { description }) };
}

/** A property offers no `null`, and has a type. */
function tidyProperty(schema: JsonSchema): JsonSchema {
  const property = { ...schema };
  if (property.default === null) delete property.default;
  const cases = property.anyOf?.filter(({ type }) => type !== "null");
  if (cases?.length) return tidyChoice({ ...property, anyOf: cases });
  return property.type || property.$ref ? property : { ...property, anyOf: ANY_VALUE };
}

function tidy(original: JsonSchema): JsonSchema {
  const schema = tidyChoice(mapChildren(respell(original), tidy));
  if (schema.type === "object") {
    const properties = Object.entries(schema.properties ?? {});
    const optional = properties.filter(([, property]) => acceptsNull(property)).map(([name]) => name);
    schema.properties = Object.fromEntries(properties.map(([name, property]) => [name, tidyProperty(property)]));
    schema.required = schema.required?.filter((name) => !optional.includes(name));
    if (!schema.required?.length) delete schema.required;
  }
  if (schema.type === "array" && !isObject(schema.items)) {
    const tuple = schema.items === false ? schema.prefixItems : undefined;
    if (tuple) schema.maxItems = tuple.length;
    schema.items = tuple?.length ? either(tuple) : {};
  }
  // The library's validator enforces what is dropped here.
  if (schema.type !== "string") delete schema.format;
  if (schema.format || BACKTRACKING.test(String(schema.pattern))) delete schema.pattern;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  return schema;
}

/** `schema` has been through `inline`. */
export function plain(schema: JsonSchema): JsonSchema {
  return tidy(flattenChoice(tidy(schema)));
}
