/**
 * A library's schema as JSON Schema with marks, in one spelling. It says nothing that the library's
 * validator might contradict. `plain` lists it, and the SDK translates values by it.
 */

import { SchemaError } from "../checks.ts";
import { isObject } from "../json.ts";
import { parseExact } from "../values/read.ts";
import { toJson } from "../values/write.ts";
import { inline, mapChildren } from "./inline.ts";
import { LENIENT, MARKS, NATIVE, UNDEFINED, UNFIT, remove } from "./marks.ts";
import { intersect } from "./merge.ts";
import { isNever, mayBeUndefined } from "./nulls.ts";
import { isPortable } from "./pattern.ts";
import { type JsonSchema, type Side, type StandardSchema, typeOf } from "./standard.ts";
import { arktypeOptions } from "./vendors/arktype.ts";
import { convertValibot } from "./vendors/valibot.ts";
import { convertZod, zodCountsCodePoints } from "./vendors/zod.ts";

/** A form's schema only guides the user, since no host checks the answer against it. */
export type Use = "arguments" | "form" | "result";

const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"];

/** What describes a whole choice, rather than each of its cases. */
const OF_THE_WHOLE = ["title", "description", "default", "examples", ...MARKS];

/** JSON leaves these out of a result, as it does `undefined`. */
const LEFT_OUT = ["a symbol", "a function"];

function convert(schema: StandardSchema, side: Side): JsonSchema {
  const { vendor, jsonSchema } = schema["~standard"];
  if (!jsonSchema) {
    const hint = vendor === "valibot" ? "; wrap it in toStandardJsonSchema from @valibot/to-json-schema" : "";
    throw new SchemaError(`this ${vendor} schema gives no JSON Schema${hint}`);
  }
  if (vendor === "valibot") return convertValibot(schema, side);
  if (vendor === "zod") return convertZod(schema, side);
  return jsonSchema[side]({ target: "draft-2020-12", libraryOptions: vendor === "arktype" ? arktypeOptions(side) : undefined });
}

/** Spells a `const`, a list of types, `oneOf` and `allOf` with `enum` and `anyOf` alone. */
function respell(schema: JsonSchema): JsonSchema {
  const { const: constant, oneOf, allOf, ...rest } = schema;
  if (oneOf) rest.anyOf = oneOf;
  if ("const" in schema) rest.enum = [constant];
  if (allOf) return respell(intersect([...allOf, rest]));
  if (typeof rest.type === "string" || rest.anyOf) return rest;
  const types = rest.type ?? [...new Set(rest.enum?.map(typeOf))];
  if (types.length === 0) return rest;
  const whole = Object.fromEntries(Object.entries(rest).filter(([keyword]) => OF_THE_WHOLE.includes(keyword)));
  remove(rest, OF_THE_WHOLE);
  const ofType = (type: string): JsonSchema => {
    const values = rest.enum?.filter((value) => typeOf(value) === (type === "integer" ? "number" : type));
    return { ...rest, type, ...(values && { enum: values }) };
  };
  return { ...whole, anyOf: types.map(ofType) };
}

/** Valibot gives a default as the handler would get it, which may be a Date or a Set. */
function writeAsJson(schema: JsonSchema, keyword: string): void {
  if (!(keyword in schema)) return;
  try {
    const written = parseExact(toJson(schema[keyword]));
    // This throws at an integer that only a bigint holds.
    JSON.stringify(written);
    schema[keyword] = written;
  } catch {
    delete schema[keyword];
  }
}

/** Drops what the host or a client would check more strictly than the library does. */
function loosen(schema: JsonSchema, use: Use, { vendor, countsCodePoints }: { vendor: string; countsCodePoints: boolean }): void {
  for (const keyword of BOUNDS) if (keyword in schema && !Number.isFinite(schema[keyword])) delete schema[keyword];
  if (typeof schema.pattern === "string" && !isPortable(schema.pattern)) delete schema.pattern;
  if (isObject(schema.patternProperties) && !Object.keys(schema.patternProperties).every(isPortable)) {
    remove(schema, ["patternProperties", "additionalProperties"]);
  }
  if (schema.type !== "string") delete schema.format;
  if (use === "form") return;
  // Libraries allow for the rounding of floating point, and the host does not.
  if (schema.type !== "integer" || !Number.isInteger(schema.multipleOf)) delete schema.multipleOf;
  // Where an emoji counts twice, a shorter text than the listed minimum passes.
  if (!countsCodePoints && Number(schema.minLength) > 1) delete schema.minLength;
  // Clients refuse a result that breaks a format, and libraries read most formats more loosely.
  if (use === "result" && vendor !== "zod" && !schema[NATIVE] && schema.format !== "uuid") delete schema.format;
}

/** Throws if every value of the schema has a part that JSON cannot carry. */
function checkFit(schema: JsonSchema, path: string[]): void {
  if (schema[LENIENT] || mayBeUndefined(schema)) return;
  if (isNever(schema)) {
    const what = (schema.anyOf?.[0] ?? schema)[UNFIT] ?? "of a type with no values";
    throw new SchemaError(`${path.join(".") || "the value"} must be ${String(what)}, which JSON cannot carry`);
  }
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    if (schema.required?.includes(name)) checkFit(property, [...path, name]);
  }
}

export function ownSchema(schema: StandardSchema, use: Use): JsonSchema {
  const { vendor } = schema["~standard"];
  const library = { vendor, countsCodePoints: vendor === "zod" && zodCountsCodePoints(schema) };

  function normalize(original: JsonSchema): JsonSchema {
    const node = mapChildren(original, normalize);
    writeAsJson(node, "default");
    writeAsJson(node, "examples");
    if (use === "result" && LEFT_OUT.includes(String(node[UNFIT]))) node[UNDEFINED] = true;
    loosen(node, use, library);
    return respell(node);
  }

  const own = normalize(inline(convert(schema, use === "result" ? "output" : "input")));
  checkFit(own, []);
  return own;
}
