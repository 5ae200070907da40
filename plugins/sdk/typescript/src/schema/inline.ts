/** Replaces each `$ref` by its target, except where a schema contains itself. */

import { SchemaError } from "../checks.ts";
import { isObject } from "../json.ts";
import { LENIENT } from "./marks.ts";
import { matches } from "./pattern.ts";
import type { JsonSchema } from "./standard.ts";

/** The keywords that hold one schema, a list of them, or a map of them. */
const HOLDS = new Map<string, "one" | "list" | "map">([
  ...["items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"].map((keyword) => [keyword, "one"] as const),
  ...["prefixItems", "anyOf", "oneOf", "allOf"].map((keyword) => [keyword, "list"] as const),
  ...["properties", "patternProperties", "$defs"].map((keyword) => [keyword, "map"] as const),
]);

function asObject(schema: unknown): JsonSchema {
  return isObject(schema) ? schema : schema ? {} : { not: {} };
}

/** A copy of `schema` with `change` applied to each schema directly within it. */
export function mapChildren(schema: JsonSchema, change: (child: JsonSchema, keyword: string) => JsonSchema): JsonSchema {
  const copy = { ...schema };
  for (const keyword in schema) {
    const value = schema[keyword];
    const holds = HOLDS.get(keyword);
    if (holds === "one" && isObject(value)) copy[keyword] = change(value, keyword);
    if (holds === "list") copy[keyword] = (value as unknown[]).map((child) => change(asObject(child), keyword));
    if (holds === "map") {
      copy[keyword] = Object.fromEntries(Object.entries(value as object).map(([name, child]) => [name, change(asObject(child), keyword)]));
    }
  }
  return copy;
}

/** The schema, and all the schemas within it. */
export function partsOf(schema: JsonSchema): JsonSchema[] {
  const parts = [schema];
  for (const part of parts) {
    for (const keyword in part) {
      const holds = HOLDS.get(keyword);
      if (holds) parts.push(...(holds === "one" ? [part[keyword]] : Object.values(part[keyword] as object)).filter(isObject));
    }
  }
  return parts;
}

/**
 * The parts for which `test` holds neither of themselves nor of anything within them, so that a walk
 * through a value can pass over them. A reference counts as holding whatever the root does.
 */
export function partsWithout(root: JsonSchema, test: (part: JsonSchema) => unknown): Set<JsonSchema> {
  const all = partsOf(root);
  if (!all.some(test)) return new Set(all);
  return new Set(all.filter((part) => !partsOf(part).some((inner) => inner.$ref || test(inner))));
}

/** The schema that `schema` declares for a property. A name such as "constructor" is not looked up in the prototype. */
export function declared({ properties }: JsonSchema, name: string): JsonSchema | undefined {
  return properties && Object.hasOwn(properties, name) ? properties[name] : undefined;
}

/** All the schemas that an object's member of this name must fit. */
export function memberSchemas(schema: JsonSchema, name: string): (JsonSchema | boolean)[] {
  const own = declared(schema, name);
  const found: (JsonSchema | boolean)[] = own === undefined ? [] : [own];
  if (schema.patternProperties) {
    for (const [pattern, member] of Object.entries(schema.patternProperties)) if (matches(pattern, name)) found.push(member);
  }
  return found.length > 0 ? found : [schema.additionalProperties ?? true];
}

export function resolve(root: JsonSchema, ref: string): JsonSchema {
  const steps = ref.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const step = (at: unknown, name: string): unknown => (isObject(at) ? (at[name] ?? at[decodeURIComponent(name)]) : undefined);
  const target = steps.reduce<unknown>(step, root);
  if (!ref.startsWith("#") || !isObject(target)) throw new SchemaError(`the schema refers to ${ref}, which it does not hold`);
  return target;
}

/** What is left of references points into the root's `$defs`, and repeats its target's type. */
export function inline(root: JsonSchema): JsonSchema {
  const recursive = new Map<string, string>();

  function expand(schema: JsonSchema, within: string[]): JsonSchema {
    const { $ref, ...rest } = schema;
    for (const keyword of ["$schema", "$id", "$defs", "definitions"]) delete rest[keyword];
    const own = mapChildren(rest, (child) => expand(child, within));
    if ($ref === undefined) return own;
    const target = resolve(root, $ref);
    if (!within.includes($ref)) return { ...expand(target, [...within, $ref]), ...own };
    if (!recursive.has($ref)) recursive.set($ref, `node${recursive.size + 1}`);
    return { ...(typeof target.type === "string" && !target[LENIENT] && { type: target.type }), $ref: `#/$defs/${recursive.get($ref)}`, ...own };
  }

  const inlined = expand(root, ["#"]);
  for (const [ref, name] of recursive) (inlined.$defs ??= {})[name] = expand(resolve(root, ref), [...recursive.keys()]);
  return inlined;
}
