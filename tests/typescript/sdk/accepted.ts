import assert from "node:assert/strict";
import type { JsonSchema } from "@toolbay/sdk";

/** Fails at any form that some client rejects. */
export function assertAccepted(schema: JsonSchema, at: string): void {
  for (const keyword of ["$schema", "const", "oneOf", "allOf"]) assert.ok(!(keyword in schema), `${at} has ${keyword}`);
  assert.ok(!Object.keys(schema).some((keyword) => keyword.startsWith("toolbay:")), `${at} has a mark`);
  assert.ok(!Array.isArray(schema.type), `${at} has a list of types`);
  if (schema.type !== "string") assert.equal(schema.format, undefined, at);
  if (schema.type === "object") assert.equal(typeof schema.properties, "object", at);
  if (schema.type === "array") assert.equal(typeof schema.items, "object", at);
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    assert.ok(property.type ?? property.anyOf ?? property.$ref, `${at}.${name} has no type`);
    assertAccepted(property, `${at}.${name}`);
  }
  for (const child of [schema.items, schema.additionalProperties, ...(schema.anyOf ?? []), ...(schema.prefixItems ?? []), ...Object.values(schema.$defs ?? {})]) {
    if (typeof child === "object") assertAccepted(child, `${at}[]`);
  }
}
