/** Replaces each `$ref` by its target, except where a schema contains itself. */

import { isObject } from "../json.ts";
import type { JsonSchema } from "./standard.ts";

const HOLD_ONE = ["items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"];
const HOLD_LIST = ["prefixItems", "anyOf", "oneOf", "allOf"];
const HOLD_MAP = ["properties", "patternProperties", "$defs"];

/** A copy of `schema` with `change` applied to each schema directly within it. */
export function mapChildren(schema: JsonSchema, change: (child: JsonSchema) => JsonSchema): JsonSchema {
  const changeAny = (child: unknown): JsonSchema => change(isObject(child) ? child : child ? {} : { not: {} });
  const members = Object.entries(schema).map(([keyword, value]) => {
    if (HOLD_ONE.includes(keyword) && isObject(value)) return [keyword, change(value)];
    if (HOLD_LIST.includes(keyword)) return [keyword, (value as unknown[]).map(changeAny)];
    if (!HOLD_MAP.includes(keyword)) return [keyword, value];
    return [keyword, Object.fromEntries(Object.entries(value as object).map(([name, child]) => [name, changeAny(child)]))];
  });
  return Object.fromEntries(members);
}

export function resolve(root: JsonSchema, ref: string): JsonSchema {
  const steps = ref.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const step = (at: unknown, name: string): unknown => (isObject(at) ? (at[name] ?? at[decodeURIComponent(name)]) : undefined);
  const target = steps.reduce<unknown>(step, root);
  if (!ref.startsWith("#") || !isObject(target)) throw new TypeError(`the schema refers to ${ref}, which it does not hold`);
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
    return { ...(typeof target.type === "string" && { type: target.type }), $ref: `#/$defs/${recursive.get($ref)}`, ...own };
  }

  const inlined = expand(root, ["#"]);
  for (const [ref, name] of recursive) (inlined.$defs ??= {})[name] = expand(resolve(root, ref), [...recursive.keys()]);
  return inlined;
}
