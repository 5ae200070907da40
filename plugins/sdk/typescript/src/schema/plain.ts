/** Rewrites what `ownSchema` gives into the plain form that every client accepts. */

import { isObject } from "../json.ts";
import { misfit } from "./fits.ts";
import { mapChildren } from "./inline.ts";
import { LENIENT, MARKS, remove } from "./marks.ts";
import { either, flattenChoice } from "./merge.ts";
import { absentIsNull, isAnything, isCaught, isNever, mayBeUndefined, offersNull } from "./nulls.ts";
import type { Use } from "./own.ts";
import { type JsonSchema, typeOf } from "./standard.ts";

const NULL: JsonSchema = { type: "null" };
const SCALARS: JsonSchema[] = [{ type: "string" }, { type: "number" }, { type: "boolean" }, NULL];
const ANY_VALUE: JsonSchema[] = [...SCALARS, { type: "object", properties: {} }, { type: "array", items: {} }];

/** A property with this keyword is repeated in a header, so it must keep its one simple type. */
const IN_HEADER = "x-mcp-header";

/** Moves a choice's common type, or its only case, up into the schema itself. */
function tidyChoice(schema: JsonSchema): JsonSchema {
  const { anyOf, ...rest } = schema;
  if (!anyOf?.length) return schema;
  if (anyOf.every(isNever)) return { ...rest, not: {} };
  const choice = either(anyOf.filter((each) => !isNever(each)));
  const description = [rest.description, choice.description].filter(Boolean).join("\n");
  return { ...choice, ...rest, ...(description && { description }) };
}

/** A schema that takes the values of `others` too. Its own type comes first, to guide the model. */
function widen(schema: JsonSchema, others: JsonSchema[]): JsonSchema {
  if (isAnything(schema) || IN_HEADER in schema) return schema;
  const own = { ...schema };
  const whole = ["title", "description", "default", "$defs"].filter((keyword) => keyword in schema);
  remove(own, whole);
  return tidyChoice({ ...Object.fromEntries(whole.map((keyword) => [keyword, schema[keyword]])), anyOf: [own, ...others] });
}

function withoutNull(schema: JsonSchema): JsonSchema {
  const cases = schema.anyOf?.filter(({ type }) => type !== "null").map(withoutNull);
  return cases?.length ? tidyChoice({ ...schema, anyOf: cases }) : schema;
}

/** Whether the host looks for a `null` to drop in the schemas that `schema` holds under `keyword`. */
function isMendedBelow(schema: JsonSchema, keyword: string): boolean {
  if (keyword === "items") return !schema.prefixItems;
  // The host keeps a `null` that any case of a choice takes or requires.
  if (keyword === "anyOf") return schema.anyOf?.filter(({ type }) => type !== "null").length === 1;
  return keyword === "properties";
}

class Listing {
  readonly #use: Use;
  readonly #root: JsonSchema;

  constructor(use: Use, root: JsonSchema) {
    this.#use = use;
    this.#root = root;
  }

  /** `isMended` says whether the host drops a `null` that an optional property here rules out. */
  list(own: JsonSchema, isMended: boolean): JsonSchema {
    const schema = mapChildren(own, (child, keyword) => {
      const listed = this.list(child, isMended && isMendedBelow(own, keyword));
      const isItem = keyword === "items" || keyword === "prefixItems";
      return isItem && this.#use === "result" && mayBeUndefined(child) ? widen(listed, [NULL]) : listed;
    });
    remove(schema, MARKS);
    const tidied = tidyChoice(schema);
    if (own.properties) this.#tidyProperties(own, tidied, isMended);
    if (tidied.type === "object") tidied.properties ??= {};
    if (tidied.required?.length === 0) delete tidied.required;
    if (tidied.type === "array" && !isObject(tidied.items)) {
      const tuple = tidied.items === false ? tidied.prefixItems : undefined;
      if (tuple) tidied.maxItems = tuple.length;
      tidied.items = tuple?.length ? either(tuple) : {};
    }
    // A format says the same more briefly, and the SDK refuses an integer that a number cannot hold.
    if (tidied.format) delete tidied.pattern;
    if (tidied.minimum === Number.MIN_SAFE_INTEGER) delete tidied.minimum;
    if (tidied.maximum === Number.MAX_SAFE_INTEGER) delete tidied.maximum;
    return this.#widened(own, tidied);
  }

  #widened(own: JsonSchema, listed: JsonSchema): JsonSchema {
    if (this.#use === "arguments" && own[LENIENT]) return widen(listed, own[LENIENT] === "coerced" ? SCALARS : ANY_VALUE);
    if (this.#use !== "result") return listed;
    // A library returns a default or a fallback without checking it.
    if (!("default" in own)) return own[LENIENT] ? widen(listed, ANY_VALUE) : listed;
    if (misfit(this.#root, own, own.default) === undefined) return listed;
    return widen(listed, ANY_VALUE.filter(({ type }) => type === typeOf(own.default)));
  }

  /** A property has a type, and offers `null` only where that differs from leaving it out. */
  #tidyProperties(own: JsonSchema, schema: JsonSchema, isMended: boolean): void {
    const properties = new Map(Object.entries(schema.properties ?? {}));
    const required = new Set(own.required);
    for (const [name, source] of Object.entries(own.properties ?? {})) {
      let property = { ...properties.get(name) };
      const isSpare = this.#use === "result" ? mayBeUndefined(source) : isCaught(source) || isNever(source);
      if (isSpare || offersNull(source) || isAnything(source)) required.delete(name);
      if (isNever(property)) {
        properties.delete(name);
        continue;
      }
      if (property.default === null) delete property.default;
      if (!property.type && !property.$ref && !property.anyOf) property.anyOf = ANY_VALUE;
      const isIgnored = this.#use === "arguments" && source[LENIENT] === "coerced" && !offersNull(source) && !required.has(name);
      const isSame = absentIsNull(own, name, source) || isIgnored;
      if (this.#use === "form" || IN_HEADER in property || (isMended && isSame)) property = withoutNull(property);
      properties.set(name, property);
    }
    schema.properties = Object.fromEntries(properties);
    schema.required = [...required];
  }
}

export function plain(own: JsonSchema, use: Use): JsonSchema {
  const { [LENIENT]: leniency, ...strict } = own;
  const listed = flattenChoice(new Listing(use, own).list(strict, true));
  if (!leniency || use === "form" || listed.type !== "object") return listed;
  // The root stays an object, so each of its properties is widened instead.
  const properties = Object.entries(listed.properties ?? {}).map(([name, property]) => [name, widen(property, ANY_VALUE)]);
  remove(listed, ["required", "additionalProperties", "patternProperties", "propertyNames"]);
  return { ...listed, properties: Object.fromEntries(properties) };
}
