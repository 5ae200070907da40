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
  patternProperties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema | boolean;
  prefixItems?: readonly JsonSchema[];
  anyOf?: readonly JsonSchema[];
  oneOf?: readonly JsonSchema[];
  allOf?: readonly JsonSchema[];
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
}

export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

export type Checked = { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** What a schema takes, or what it gives after its defaults and transforms. */
export type Side = "input" | "output";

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

/** The JSON type of a value that `parseExact` gave. */
export function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" ? "number" : typeof value;
}

export function describeIssues(issues: readonly Issue[]): string {
  const described = Array.from(issues, ({ message, path = [] }) => {
    const keys = Array.from(path, (part) => String(typeof part === "object" ? part.key : part));
    return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
  });
  return described.join("; ");
}
