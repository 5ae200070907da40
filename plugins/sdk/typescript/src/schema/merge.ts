/** Turns combinations of object schemas into one object. */

import { isObject } from "../json.ts";
import type { JsonSchema } from "./standard.ts";

/** Some clients reject a list or an object that lacks these. */
const EXPECTED: Record<string, JsonSchema> = { array: { items: {} }, object: { properties: {} } };

function same(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function mergeProperties(schemas: readonly JsonSchema[], combine: (a: JsonSchema, b: JsonSchema) => JsonSchema): JsonSchema["properties"] {
  const merged = new Map<string, JsonSchema>();
  for (const [name, property] of schemas.flatMap(({ properties = {} }) => Object.entries(properties))) {
    const known = merged.get(name);
    merged.set(name, known && !same(known, property) ? combine(known, property) : property);
  }
  return Object.fromEntries(merged);
}

/** A part of an intersection must take the properties of the other parts. */
function opened(schema: JsonSchema): JsonSchema {
  const open = { ...schema };
  if (open.additionalProperties === false) delete open.additionalProperties;
  if (open.anyOf) open.anyOf = open.anyOf.map(opened);
  return open;
}

/** One schema for what is all of `parts`. Where they differ on a keyword, the last one is listed. */
export function intersect(parts: readonly JsonSchema[]): JsonSchema {
  const merged: JsonSchema = Object.assign({}, ...parts.map(opened));
  if (merged.type !== "object") return merged;
  merged.properties = mergeProperties(parts, (a, b) => intersect([a, b]));
  merged.required = [...new Set(parts.flatMap(({ required = [] }) => required))];
  return merged;
}

/** One schema for what is any of `cases`: an enum where they are all enums of one type. */
export function either(cases: readonly JsonSchema[]): JsonSchema {
  const flat = cases.flatMap((each) => (each.anyOf && !each.description && !each.$defs ? each.anyOf : [each]));
  const distinct = flat.filter((each, at) => flat.findIndex((other) => same(each, other)) === at);
  const [first] = distinct;
  if (distinct.length === 1) return { ...first };
  if (!first?.type || distinct.some(({ type }) => type !== first.type)) return { anyOf: distinct };
  if (distinct.some((each) => !each.enum)) return { type: first.type, ...EXPECTED[String(first.type)], anyOf: distinct };
  const notes = distinct.flatMap((each) => (each.description ? `${JSON.stringify(each.enum?.[0])}: ${each.description}` : []));
  const values = new Set(distinct.flatMap((each) => each.enum));
  return { type: first.type, enum: [...values], ...(notes.length > 0 && { description: notes.join("\n") }) };
}

/** Replaces a choice of objects by one object with all their properties. */
export function flattenChoice(schema: JsonSchema): JsonSchema {
  const { anyOf, ...rest } = schema;
  if (!anyOf?.every(({ type }) => type === "object")) return schema;
  const cases = anyOf.map(flattenChoice);
  // A case that takes any key may have one that another case declares.
  const names = cases.flatMap(({ properties = {} }) => Object.keys(properties));
  const undeclared = cases.flatMap(({ properties = {}, additionalProperties: other }) =>
    isObject(other) ? { properties: Object.fromEntries(names.filter((name) => !Object.hasOwn(properties, name)).map((name) => [name, other])) } : [],
  );
  const properties = mergeProperties([...cases, ...undeclared], (a, b) => either([a, b])) ?? {};
  const required = Object.keys(properties).filter((name) => cases.every((each) => each.required?.includes(name)));
  const merged = intersect([{ type: "object", properties, required }, rest]);
  if (merged.required?.length === 0) delete merged.required;
  return merged;
}
