import { type Eventually, andThen } from "../eventually.ts";
import { Failure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import { inline } from "./inline.ts";
import { restoreNulls } from "./nulls.ts";
import { plain } from "./plain.ts";
import { type Checked, type JsonSchema, type Schema, type StandardSchema, describeIssues, isStandard, toJsonSchema } from "./standard.ts";

/** The schema of arguments: what clients are shown, and the library's own validator. */
export class Input {
  readonly listed: JsonSchema;
  readonly #validator: StandardSchema["~standard"] | undefined;
  /** The library's JSON Schema, kept only if it mentions `null`. */
  readonly #nullable: JsonSchema | undefined;

  constructor(schema: Schema = { type: "object", properties: {} }) {
    if (isStandard(schema)) {
      const own = inline(toJsonSchema(schema, "input"));
      this.listed = plain(own);
      this.#validator = schema["~standard"];
      this.#nullable = JSON.stringify(own).includes("null") ? own : undefined;
    } else {
      this.listed = schema;
    }
    if (this.listed.type !== "object") throw new TypeError("an input schema must describe an object, such as z.object({ ... })");
  }

  check(value: unknown): Checked | Promise<Checked> {
    if (this.#nullable) restoreNulls(this.#nullable, value);
    return this.#validator ? this.#validator.validate(value) : { value };
  }

  parse(value: JsonObject): Eventually<unknown> {
    return andThen(this.check(value), accepted);
  }

  /** Parses arguments that arrive as text: those of prompts and URI templates. */
  parseText(values: JsonObject): Eventually<unknown> {
    for (const [name, value] of Object.entries(values)) {
      values[name] = fromText(name, value, this.listed.properties?.[name]);
    }
    return this.parse(values);
  }
}

function accepted(checked: Checked): unknown {
  if (checked.issues) throw Failure.invalid(`Invalid arguments: ${describeIssues(checked.issues)}`);
  return checked.value;
}

function fromText(name: string, value: unknown, schema: JsonSchema | boolean | undefined): unknown {
  if (typeof schema !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => fromText(name, item, schema.items));
  if (typeof value !== "string" || !schema.type || schema.type === "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    throw Failure.invalid(`${name} must be of type ${String(schema.type)}`);
  }
}
