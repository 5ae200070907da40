/** Makes JSON Schemas from a seed, each with a value that it accepts. */

export interface Sample {
  schema: unknown;
  value: unknown;
}

/** It appears only in text that must stay within a comment. */
export const MARK = "ESCAPED";

const PIECES = ["*/", "/*", "//", "*", "/", "\\", "\n", "\r", "\u2028", "\u0000", "`", '"', "😀", " ", "}", MARK, `*/ ${MARK}`, `\n${MARK}`];
const NAMES = ["a", "b", "new", "get", "readonly", "key", "a-b", "1", "", "é", '"', "*/", "a\nb", "\u2028", "Promise"];
const SCALARS = [null, true, false, 0, -1.5, 1e21, "", "a", '"\\', "*/", "\u2029"];
const KEYWORDS = [
  ...["type", "enum", "const", "properties", "required", "additionalProperties", "patternProperties", "items", "prefixItems"],
  ...["additionalItems", "minItems", "maxItems", "anyOf", "oneOf", "allOf", "$ref", "$defs", "nullable"],
];
const WORDS = ["object", "array", "string", "integer", "null", "#", "#/$defs/a", "#/$defs/b", "#/items", "#/anyOf/0", "#/%", "a"];

export class Generator {
  #state: number;
  #defs: Record<string, unknown> = {};

  constructor(seed: number) {
    this.#state = seed;
  }

  #below(bound: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * bound);
  }

  #pick<T>(choices: T[]): T {
    return choices[this.#below(choices.length)] as T;
  }

  #some<T>(most: number, make: () => T): T[] {
    return Array.from({ length: this.#below(most + 1) }, make);
  }

  name(): string {
    return this.#pick(NAMES);
  }

  text(): string {
    return this.#some(8, () => this.#pick(PIECES)).join("");
  }

  /** An object's schema, as a tool's input has. */
  input(): Sample {
    this.#defs = {};
    const { schema, value } = this.#object(3);
    return { schema: { ...(schema as object), $defs: this.#defs }, value };
  }

  /** Keywords with any JSON as their values. */
  nonsense(depth = 4): unknown {
    const kind = depth === 0 ? this.#below(2) : this.#below(8);
    if (kind === 0) return this.#pick(SCALARS);
    if (kind === 1) return this.#pick(WORDS);
    if (kind === 2) return this.#some(3, () => this.nonsense(depth - 1));
    const keys = kind === 3 ? ["a", "b"] : this.#some(5, () => this.#pick(KEYWORDS));
    return Object.fromEntries(keys.map((key) => [key, this.nonsense(depth - 1)]));
  }

  #sample(depth: number): Sample {
    const leaves = [this.#scalar, this.#choice];
    const makers = depth === 0 ? leaves : [...leaves, this.#object, this.#record, this.#array, this.#tuple, this.#union, this.#reference, this.#tree];
    const { schema, value } = this.#pick(makers).call(this, depth - 1);
    return { schema: { ...(schema as object), description: this.text(), pattern: this.text() }, value };
  }

  #scalar(): Sample {
    const value = this.#pick(SCALARS);
    const type = value === null ? "null" : typeof value;
    return { schema: { type: this.#pick([type, [type, "null"]]) }, value };
  }

  #choice(): Sample {
    const value = this.#pick(SCALARS);
    return { schema: this.#pick([{ const: value }, { enum: [...this.#some(3, () => this.#pick(SCALARS)), value] }]), value };
  }

  #object(depth: number): Sample {
    const members = [...new Map(this.#some(4, () => [this.name(), this.#sample(depth)] as const))];
    const given = members.filter(() => this.#below(4) > 0);
    const schema = {
      type: "object",
      properties: Object.fromEntries(members.map(([name, sample]) => [name, sample.schema])),
      required: given.filter(() => this.#below(2) === 0).map(([name]) => name),
      additionalProperties: this.#pick([undefined, true, false, { type: "string" }]),
    };
    return { schema, value: Object.fromEntries(given.map(([name, sample]) => [name, sample.value])) };
  }

  #record(depth: number): Sample {
    const { schema, value } = this.#sample(depth);
    return { schema: { type: "object", additionalProperties: schema }, value: { [this.name()]: value } };
  }

  #array(depth: number): Sample {
    const { schema, value } = this.#sample(depth);
    return { schema: { type: "array", items: schema }, value: this.#some(2, () => value) };
  }

  #tuple(depth: number): Sample {
    const items = this.#some(3, () => this.#sample(depth));
    const value = items.slice(0, this.#below(items.length + 1)).map((item) => item.value);
    const prefixItems = items.map((item) => item.schema);
    return { schema: { type: "array", prefixItems, minItems: this.#below(value.length + 1), items: this.#pick([true, false]) }, value };
  }

  #union(depth: number): Sample {
    const branches = [this.#sample(depth), ...this.#some(2, () => this.#sample(depth))];
    const anyOf = branches.map((branch) => branch.schema);
    return { schema: this.#pick([{ anyOf }, { allOf: [{ anyOf }, true] }]), value: this.#pick(branches).value };
  }

  #define(schemaOf: (reference: object) => unknown): object {
    const name = `${this.name()}${Object.keys(this.#defs).length}`;
    const reference = { $ref: `#/$defs/${encodeURIComponent(name.replaceAll("/", "~1"))}` };
    this.#defs[name] = schemaOf(reference);
    return reference;
  }

  #reference(depth: number): Sample {
    const { schema, value } = this.#sample(depth);
    return { schema: this.#define(() => schema), value };
  }

  /** A type that contains itself: within a list, within a record, or with nothing in between. */
  #tree(depth: number): Sample {
    const { schema, value } = this.#sample(depth);
    const ways: [(self: object) => object, unknown][] = [
      [(self) => ({ type: "array", items: self }), [[value]]],
      [(self) => ({ type: "object", additionalProperties: self }), { a: { b: value } }],
      [(self) => self, value],
    ];
    const [around, nested] = this.#pick(ways);
    return { schema: this.#define((self) => ({ anyOf: [schema, around(self)] })), value: nested };
  }
}
