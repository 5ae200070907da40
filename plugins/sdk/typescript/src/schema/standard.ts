/** Standard Schema: the interface that Zod, Valibot, ArkType and others share. */

import type { JsonObject } from "../json.ts";

/** The keywords of JSON Schema that the SDK reads. */
export interface JsonSchema {
  [keyword: string]: unknown;
  type?: string | readonly string[];
  title?: string;
  description?: string;
  enum?: readonly unknown[];
  properties?: Record<string, JsonSchema>;
  required?: readonly string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema | boolean;
  prefixItems?: readonly JsonSchema[];
  anyOf?: readonly JsonSchema[];
  oneOf?: readonly JsonSchema[];
  allOf?: readonly JsonSchema[];
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
}

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

export type Checked = { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

type Converter = (options: { target: "draft-2020-12"; libraryOptions?: JsonObject }) => JsonObject;

export interface StandardSchema<In = unknown, Out = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => Checked | Promise<Checked>;
    readonly jsonSchema: { readonly input: Converter; readonly output: Converter };
    readonly types?: { readonly input: In; readonly output: Out };
  };
}

/** A Standard Schema that gives JSON Schema, or JSON Schema itself, which is listed unchanged. */
export type Schema = StandardSchema | (JsonSchema & { type: "object"; "~standard"?: never });

/** What a handler is given for the schema `S`. */
export type Parsed<S> = S extends StandardSchema<unknown, infer Out> ? Out : JsonObject;

/** What a handler may return for the schema `S`. */
export type Accepted<S> = S extends StandardSchema<infer In, unknown> ? In : JsonObject;

export function isStandard(schema: Schema): schema is StandardSchema {
  return "~standard" in schema;
}

/** Each library's way to leave out what JSON Schema cannot say. Its validator still enforces it. */
const LENIENT: Record<string, JsonObject> = {
  zod: { unrepresentable: "any" },
  valibot: { errorMode: "ignore" },
  arktype: { fallback: ({ base }: { base: JsonSchema }) => base },
};

export function toJsonSchema(schema: StandardSchema, side: "input" | "output"): JsonSchema {
  const { vendor, jsonSchema } = schema["~standard"];
  if (!jsonSchema) {
    const hint = vendor === "valibot" ? "; wrap it in toStandardJsonSchema from @valibot/to-json-schema" : "";
    throw new TypeError(`this ${vendor} schema gives no JSON Schema${hint}`);
  }
  return jsonSchema[side]({ target: "draft-2020-12", libraryOptions: LENIENT[vendor] });
}

export function describeIssues(issues: readonly Issue[]): string {
  const described = Array.from(issues, ({ message, path = [] }) => {
    const keys = Array.from(path, (part) => String(typeof part === "object" ? part.key : part));
    return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
  });
  return described.join("; ");
}
