import { SchemaError } from "../checks.ts";
import { type Eventually, andThen, isPending } from "../eventually.ts";
import { Failure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import { holds, mayBeRounded, parseExact } from "../values/read.ts";
import { decode } from "./decode.ts";
import { declared, partsOf, partsWithout } from "./inline.ts";
import { validatorOf } from "./keys.ts";
import { LENIENT, NATIVE } from "./marks.ts";
import { branches, rulesOut } from "./mend.ts";
import { offersNull } from "./nulls.ts";
import { ownSchema } from "./own.ts";
import { plain } from "./plain.ts";
import { type Checked, type JsonSchema, type Schema, describeIssues, isStandard } from "./standard.ts";

function isBigint(value: unknown): boolean {
  return typeof value === "bigint";
}

/** Whether a value of the listed schema may need changing for the library. */
function needsDecoding(part: JsonSchema): boolean {
  return Boolean(part[NATIVE] || part[LENIENT] || part.required?.some((name) => offersNull(declared(part, name) ?? {})));
}

/** Whether the object declares properties, none of which can hold a number. */
function hasNoNumbers({ properties = {}, additionalProperties, patternProperties }: JsonSchema): boolean {
  const types = Object.values(properties).map(({ type }) => type);
  return types.length > 0 && types.every((type) => type === "string" || type === "boolean") && !additionalProperties && !patternProperties;
}

/** The schema of arguments: what clients are shown, and the library's own validator. */
export class Input {
  readonly listed: JsonSchema;
  /** False for a JSON Schema of the author's own, which only the host checks, and only for tools. */
  readonly isValidated: boolean;
  readonly #own: JsonSchema = {};
  readonly #validate: (value: unknown) => Eventually<Checked> = (value) => ({ value });
  readonly #plainParts = new Set<JsonSchema>();
  readonly #decodes: boolean = false;
  readonly #preprocesses: boolean = false;
  /** Whether the library can be given what `JSON.parse` makes, as it can for most tools. */
  readonly #isDirect: boolean;

  constructor(schema: Schema = { type: "object", properties: {} }, use: "arguments" | "form" = "arguments") {
    this.isValidated = isStandard(schema);
    if (isStandard(schema)) {
      this.#own = ownSchema(schema, use);
      this.listed = plain(this.#own, use);
      this.#validate = validatorOf(schema, this.#own);
      this.#plainParts = partsWithout(this.#own, needsDecoding);
      this.#decodes = !this.#plainParts.has(this.#own);
      this.#preprocesses = partsOf(this.#own).some((part) => part[LENIENT] === "prepared");
    } else {
      this.listed = schema;
    }
    if (this.listed.type !== "object") throw new SchemaError("an input schema must describe an object, such as z.object({ ... })");
    this.#isDirect = !this.#decodes && hasNoNumbers(this.listed);
  }

  /** Checks a value that `parseExact` gave. */
  check(value: unknown, hasBigints = holds(value, isBigint)): Eventually<Checked> {
    if (!this.#decodes && !hasBigints) return this.#validate(value);
    const attempt = (prepares: boolean): Eventually<Checked> => {
      const decoded = decode(this.#own, value, { plainParts: this.#plainParts, hasBigints, prepares });
      return decoded.issues ? decoded : this.#validate(decoded.value);
    };
    const first = attempt(false);
    if (!this.#preprocesses || !(isPending(first) || first.issues)) return first;
    // A preprocessing function gets what was sent. If that fails, it gets what the caller may have meant.
    const again = (): Eventually<Checked> => attempt(true);
    return Promise.resolve(first).then((checked) => (checked.issues ? again() : checked), again);
  }

  parse(json: string): Eventually<unknown> {
    const parsed: unknown = JSON.parse(json);
    if (this.#isDirect) return andThen(this.#validate(parsed), accepted);
    return andThen(mayBeRounded(parsed, json) ? this.check(parseExact(json)) : this.check(parsed, false), accepted);
  }

  /** Parses arguments that arrive as text: those of prompts and URI templates. */
  parseText(values: JsonObject): Eventually<unknown> {
    const parsed = Object.entries(values).map(([name, value]) => [name, this.#fromText(name, value, [declared(this.listed, name)])]);
    return andThen(this.check(Object.fromEntries(parsed)), accepted);
  }

  /** Whether the property is sure to refuse a value of this JSON type. */
  rulesOut(name: string, type: string): boolean {
    if (branches(this.#own, [declared(this.#own, name)]).some((branch) => branch[LENIENT])) return false;
    return rulesOut(branches(this.listed, [declared(this.listed, name)]), type);
  }

  #fromText(name: string, value: unknown, schemas: unknown[]): unknown {
    const all = branches(this.listed, schemas);
    if (Array.isArray(value)) return value.map((item, at) => this.#fromText(name, item, all.map(({ prefixItems, items }) => prefixItems?.[at] ?? items)));
    if (typeof value !== "string" || !rulesOut(all, "string")) return value;
    try {
      return parseExact(value);
    } catch {
      const types = new Set(all.flatMap(({ type }) => type ?? []));
      throw Failure.invalid(`${name} must be of type ${[...types].join(" or ")}`);
    }
  }
}

function accepted(checked: Checked): unknown {
  if (checked.issues) throw Failure.invalid(`Invalid arguments: ${describeIssues(checked.issues)}`);
  return checked.value;
}
