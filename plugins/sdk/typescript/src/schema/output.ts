import { type Eventually, andThen } from "../eventually.ts";
import { inline } from "./inline.ts";
import { dropNulls } from "./nulls.ts";
import { plain } from "./plain.ts";
import { type JsonSchema, type Schema, type StandardSchema, describeIssues, isStandard, toJsonSchema } from "./standard.ts";

/** The schema of structured content, which is always listed as an object. */
export class Output {
  readonly listed: JsonSchema;
  readonly #library: { validator: StandardSchema["~standard"]; own: JsonSchema; wrapped: boolean } | undefined;

  constructor(schema: Schema) {
    if (!isStandard(schema)) {
      if (schema.type !== "object") throw new TypeError("an output schema in JSON Schema must describe an object");
      this.listed = schema;
      return;
    }
    const inlined = inline(toJsonSchema(schema, "output"));
    const wrapped = plain(inlined).type !== "object";
    const { $defs, ...result } = inlined;
    const own = wrapped ? { type: "object", properties: { result }, required: ["result"], ...($defs && { $defs }) } : inlined;
    this.listed = plain(own);
    this.#library = { validator: schema["~standard"], own, wrapped };
  }

  /** Turns what a handler returned into structured content that fits the listed schema. */
  shape(value: unknown): Eventually<unknown> {
    if (!this.#library) return value;
    const { validator, own, wrapped } = this.#library;
    return andThen(validator.validate(value), (checked) => {
      if (checked.issues) throw new TypeError(`The result does not fit the output schema: ${describeIssues(checked.issues)}`);
      // A copy, since the handler may keep what it returned.
      const shaped: unknown = JSON.parse(JSON.stringify(wrapped ? { result: checked.value } : checked.value));
      dropNulls(own, shaped);
      return shaped;
    });
  }
}
