import { SchemaError } from "../checks.ts";
import { type Eventually, andThen } from "../eventually.ts";
import { parseExact } from "../values/read.ts";
import { toJson } from "../values/write.ts";
import { NullDropper } from "./dropping.ts";
import { partsOf } from "./inline.ts";
import { validatorOf } from "./keys.ts";
import { NATIVE } from "./marks.ts";
import { ownSchema } from "./own.ts";
import { plain } from "./plain.ts";
import { type Checked, type JsonSchema, type Schema, describeIssues, isStandard } from "./standard.ts";

/** How a Date writes a year that RFC 3339 does not have. */
const DISTANT_DATE = /"[+-]\d{6}-\d\d-\d\dT/;

/** The schema of structured content, which is always listed as an object. */
export class Output {
  readonly listed: JsonSchema;
  readonly #own: JsonSchema = {};
  readonly #validate: (value: unknown) => Eventually<Checked> = (value) => ({ value });
  readonly #isWrapped: boolean = false;
  readonly #nulls: NullDropper | undefined;
  readonly #hasDates: boolean = false;

  constructor(schema: Schema) {
    if (!isStandard(schema)) {
      if (schema.type !== "object") throw new SchemaError("an output schema in JSON Schema must describe an object");
      this.listed = schema;
      return;
    }
    const own = ownSchema(schema, "result");
    const { $defs, ...result } = own;
    this.#isWrapped = plain(own, "result").type !== "object";
    this.#own = this.#isWrapped ? { type: "object", properties: { result }, required: ["result"], ...($defs && { $defs }) } : own;
    this.listed = plain(this.#own, "result");
    this.#validate = validatorOf(schema, own);
    this.#nulls = new NullDropper(this.#own);
    this.#hasDates = partsOf(own).some((part) => part[NATIVE] === "date");
  }

  /** Turns what a handler returned into the JSON of structured content that fits the listed schema. */
  write(value: unknown): Eventually<string> {
    return andThen(this.#validate(value), (checked) => {
      if (checked.issues) throw new TypeError(`The result does not fit the output schema: ${describeIssues(checked.issues)}`);
      const json = toJson(this.#isWrapped ? { result: checked.value } : checked.value);
      if (!json.startsWith("{")) throw new TypeError("The result does not fit the output schema: it must be an object");
      if (this.#hasDates && DISTANT_DATE.test(json)) throw new TypeError("The result has a date outside the years 0 to 9999");
      if (!this.#nulls?.hasWork || !json.includes("null")) return json;
      // A copy, since the handler may keep what it returned.
      const copy = parseExact(json);
      this.#nulls.drop(this.#own, copy);
      return toJson(copy);
    });
  }
}
