/** Reads JSON Schemas, which come from other plugins and so may hold any JSON in any place. */

export type Schema = Record<string, unknown>;

export function isObject(value: unknown): value is Schema {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The keys of a reference such as `#/$defs/Node`. One into another document, or to an anchor, has none. */
export function pathOf(reference: unknown): string[] | undefined {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  try {
    const keys = decodeURIComponent(reference).split("/").slice(1);
    return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  } catch {
    return undefined;
  }
}

/** What a reference points to, if the root has that. */
export function resolve(root: unknown, reference: unknown): unknown {
  const path = pathOf(reference);
  if (!path) return undefined;
  let found = root;
  for (const key of path) {
    if (typeof found !== "object" || found === null || !Object.hasOwn(found, key)) return undefined;
    found = (found as Schema)[key];
  }
  return found;
}

/** Whether the schema leads back to itself with no object or array in between. TypeScript has no such type. */
export function definesItself(root: unknown, schema: Schema): boolean {
  const seen = new Set<Schema>();
  const waiting = [schema];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const parts = [resolve(root, next.$ref), ...listOf(next.anyOf), ...listOf(next.oneOf), ...listOf(next.allOf)];
    for (const part of parts.filter(isObject)) {
      if (part === schema) return true;
      if (!seen.has(part)) waiting.push(part);
      seen.add(part);
    }
  }
  return false;
}

/** The JSON types that a schema names, or else those that its other keywords suggest. */
export function typeNamesOf(schema: Schema): unknown[] {
  if (Array.isArray(schema.type)) return schema.type;
  if (schema.type !== undefined) return [schema.type];
  if (isObject(schema.properties) || isObject(schema.additionalProperties)) return ["object"];
  if (schema.items !== undefined || schema.prefixItems !== undefined) return ["array"];
  return [];
}
