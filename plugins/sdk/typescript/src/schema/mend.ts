/**
 * The two slips that the host mends in arguments that do not fit: `null` for a property that is meant
 * to be left out, and a value written as a string of JSON. `TestHost` mends them as it does, and so
 * does the SDK where it lists a schema so wide that the host sees no slip.
 */

import { isObject } from "../json.ts";
import { parseExact } from "../values/read.ts";
import { declared, resolve } from "./inline.ts";
import { type JsonSchema, typeOf } from "./standard.ts";

/** The schemas, and all that they refer to or combine. */
export function branches(root: JsonSchema, schemas: readonly unknown[]): JsonSchema[] {
  const found = new Set(schemas.filter(isObject) as JsonSchema[]);
  for (const { $ref, allOf = [], anyOf = [], oneOf = [] } of found) {
    if ($ref) found.add(resolve(root, $ref));
    for (const part of [...allOf, ...anyOf, ...oneOf]) if (isObject(part)) found.add(part);
  }
  return [...found];
}

/** Whether the branches say which types they take, and none takes this one. */
export function rulesOut(all: readonly JsonSchema[], type: string): boolean {
  const typesOf = (branch: JsonSchema): readonly string[] | string | undefined =>
    branch.enum?.map(typeOf) ?? ("const" in branch ? typeOf(branch.const) : branch.type);
  const taken = all.flatMap((branch) => typesOf(branch) ?? []);
  return taken.length > 0 && !taken.includes(type);
}

function parsedOrKept(text: string): unknown {
  try {
    return parseExact(text);
  } catch {
    return text;
  }
}

/** A mended copy of `given`, which should fit one of `schemas`. */
export function mend(root: JsonSchema, schemas: readonly unknown[], given: unknown): unknown {
  const all = branches(root, schemas);
  if (all.length === 0) return given;
  const value = typeof given === "string" && rulesOut(all, "string") ? parsedOrKept(given) : given;
  if (Array.isArray(value)) return value.map((item, at) => mend(root, all.map(({ prefixItems, items }) => prefixItems?.[at] ?? items), item));
  if (!isObject(value)) return value;
  const members = Object.entries(value).flatMap(([name, member]) => {
    const own = all.map((branch) => declared(branch, name));
    const isSlip = member === null && !all.some(({ required }) => required?.includes(name)) && rulesOut(branches(root, own), "null");
    return isSlip ? [] : [[name, mend(root, own, member)]];
  });
  return Object.fromEntries(members);
}
