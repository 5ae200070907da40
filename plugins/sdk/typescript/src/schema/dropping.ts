/** Leaves out of a result each `null` of a property whose absence means the same. All other nulls stay. */

import type { JsonObject } from "../json.ts";
import { likelyCases } from "./cases.ts";
import { memberSchemas, partsOf, partsWithout, resolve } from "./inline.ts";
import { absentIsNull } from "./nulls.ts";
import type { JsonSchema } from "./standard.ts";

function droppedNames(schema: JsonSchema): string[] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, property]) => (absentIsNull(schema, name, property) ? name : []));
}

/** It works out all that it can when it is made, which is during the build. */
export class NullDropper {
  readonly hasWork: boolean;
  readonly #root: JsonSchema;
  readonly #names: Map<JsonSchema, string[]>;
  readonly #passedOver: Set<JsonSchema>;

  constructor(root: JsonSchema) {
    this.#root = root;
    this.#names = new Map(partsOf(root).map((part) => [part, droppedNames(part)]));
    this.#passedOver = partsWithout(root, (part) => this.#names.get(part)?.length);
    this.hasWork = !this.#passedOver.has(root);
  }

  /** Changes `value` in place. */
  drop(schema: JsonSchema | boolean | undefined, value: unknown): void {
    if (typeof value !== "object" || value === null || typeof schema !== "object" || this.#passedOver.has(schema)) return;
    if (schema.$ref) this.drop(resolve(this.#root, schema.$ref), value);
    if (schema.anyOf) this.drop(likelyCases(this.#root, schema.anyOf, value)[0], value);
    if (Array.isArray(value)) return value.forEach((item, at) => this.drop(schema.prefixItems?.[at] ?? schema.items, item));
    const object = value as JsonObject;
    for (const name of this.#names.get(schema) ?? []) if (object[name] === null) delete object[name];
    for (const name in object) {
      if (typeof object[name] === "object") this.drop(memberSchemas(schema, name)[0], object[name]);
    }
  }
}
