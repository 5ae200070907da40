/** Converts JSON Schema to TypeScript. Where TypeScript cannot say what a schema does, the type accepts more. */

import { shortened } from "../text.ts";
import { type Schema, definesItself, isObject, listOf, pathOf, resolve, typeNamesOf } from "./schema.ts";
import { comment, indented, literal, memberName, typeName } from "./syntax.ts";
import { NEVER, type Type, UNKNOWN, bracketed, intersection, union } from "./types.ts";

/** How much of a schema is written. */
export interface Detail {
  /** Values within more objects and arrays than this are `unknown`. */
  depth: number;
  /** The length of one description. With 0 there are no comments. */
  comments: number;
  /** An enum with more values than this is written as its type. */
  choices: number;
}

/** What a type cannot say, and a comment does. */
const TAGGED = [
  ...["default", "format", "pattern", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"],
  ...["minLength", "maxLength", "minItems", "maxItems"],
];
const LONGEST_TAG = 80;
const LONGEST_NAME = 60;
const LONGEST_ONE_LINE_OBJECT = 80;
/** Unions within unions do not count towards `Detail.depth`, and must not fill the stack. */
const DEEPEST_RECURSION = 40;

const PRIMITIVES = new Map<unknown, Type>([
  ["string", { text: "string" }],
  ["number", { text: "number" }],
  ["integer", { text: "number" }],
  ["boolean", { text: "boolean" }],
  ["null", { text: "null" }],
]);

interface Alias {
  name: string;
  schema: Schema;
  depth: number;
}

function tagsOf(schema: Schema): string[] {
  const present = TAGGED.filter((keyword) => schema[keyword] !== undefined);
  const tags = present.map((keyword) => `@${keyword} ${shortened(literal(schema[keyword]), LONGEST_TAG)}`);
  if (typeNamesOf(schema).includes("integer")) tags.unshift("@integer");
  if (schema.deprecated === true) tags.push("@deprecated");
  return tags;
}

function descriptionOf(schema: unknown): string {
  return isObject(schema) && typeof schema.description === "string" ? schema.description : "";
}

/** Converts one schema. Whatever it refers to becomes a type with a name, which is how a type can contain itself. */
export class Converter {
  readonly #root: unknown;
  readonly #prefix: string;
  readonly #takenNames: Set<string>;
  readonly #detail: Detail;
  readonly #aliases = new Map<Schema, Alias>();
  #recursion = 0;

  /**
   * @param prefix Starts the name of each type that is declared.
   * @param takenNames The names that are in use. Those of the declared types are added.
   */
  constructor(root: unknown, prefix: string, takenNames: Set<string>, detail: Detail) {
    this.#root = root;
    this.#prefix = prefix;
    this.#takenNames = takenNames;
    this.#detail = detail;
  }

  /** The schema's type, and the declarations of the types that it names. */
  convert(): { type: string; declarations: string[] } {
    const type = this.#typeOf(this.#root, 0).text;
    const declarations: string[] = [];
    // Each turn may add aliases, which the loop then reaches too.
    for (const { name, schema, depth } of this.#aliases.values()) {
      declarations.push(`${this.#commentOn(schema)}type ${name} = ${this.#typeOf(schema, depth).text};`);
    }
    return { type, declarations };
  }

  #typeOf(schema: unknown, depth: number): Type {
    if (schema === false) return NEVER;
    if (!isObject(schema) || depth > this.#detail.depth || this.#recursion >= DEEPEST_RECURSION) return UNKNOWN;
    this.#recursion++;
    const type = intersection([
      this.#ownType(schema, depth),
      this.#reference(schema.$ref, depth),
      this.#alternatives(schema.anyOf, depth),
      this.#alternatives(schema.oneOf, depth),
      ...listOf(schema.allOf).map((part) => this.#typeOf(part, depth)),
    ]);
    this.#recursion--;
    // OpenAPI 3.0 has this keyword in place of the type `null`.
    return schema.nullable === true ? union([type, { text: "null" }]) : type;
  }

  #ownType(schema: Schema, depth: number): Type {
    const choices = schema.const === undefined ? listOf(schema.enum) : [schema.const];
    if (choices.length > 0 && choices.length <= this.#detail.choices) return union(choices.map((value) => ({ text: literal(value) })));
    const names = [...new Set(typeNamesOf(schema))];
    if (names.length === 0) return UNKNOWN;
    return union(names.map((name) => this.#namedType(name, schema, depth)));
  }

  #namedType(name: unknown, schema: Schema, depth: number): Type {
    if (name === "object") return this.#object(schema, depth);
    if (name === "array") return this.#array(schema, depth);
    return PRIMITIVES.get(name) ?? UNKNOWN;
  }

  #alternatives(branches: unknown, depth: number): Type {
    if (listOf(branches).length === 0) return UNKNOWN;
    return union(listOf(branches).map((branch) => this.#described(branch, depth)));
  }

  /** A type with its description in front, for where there is no property to put a comment above. */
  #described(schema: unknown, depth: number): Type {
    const type = this.#typeOf(schema, depth);
    if (this.#detail.comments === 0 || type === UNKNOWN || type === NEVER) return type;
    const said = comment(descriptionOf(schema).replace(/\s+/g, " "), this.#detail.comments).trimEnd();
    return said === "" ? type : { ...type, text: `${said} ${type.text}` };
  }

  #reference(reference: unknown, depth: number): Type {
    const schema = resolve(this.#root, reference);
    if (schema === false) return NEVER;
    if (!isObject(schema)) return UNKNOWN;
    let alias = this.#aliases.get(schema);
    if (!alias) {
      if (definesItself(this.#root, schema)) return UNKNOWN;
      alias = { name: this.#newName(pathOf(reference)?.at(-1) ?? "root"), schema, depth };
      this.#aliases.set(schema, alias);
    }
    return { text: alias.name };
  }

  #newName(key: string): string {
    const wanted = typeName(`${this.#prefix} ${key}`).slice(0, LONGEST_NAME);
    let name = wanted;
    for (let number = 2; this.#takenNames.has(name); number++) name = `${wanted}${number}`;
    this.#takenNames.add(name);
    return name;
  }

  #array(schema: Schema, depth: number): Type {
    // Drafts before 2020-12 write a tuple as a list under `items`.
    const isOlderTuple = Array.isArray(schema.items);
    const first = listOf(isOlderTuple ? schema.items : schema.prefixItems);
    const rest = this.#described(isOlderTuple ? schema.additionalItems : schema.items, depth + 1);
    const restText = `${bracketed(rest)}[]`;
    if (first.length === 0) return { text: restText };

    const required = typeof schema.minItems === "number" ? schema.minItems : 0;
    const items = first.map((item, index) => {
      const type = this.#described(item, depth + 1);
      return index < required ? type.text : `${bracketed(type)}?`;
    });
    const isClosed = rest === NEVER || (typeof schema.maxItems === "number" && schema.maxItems <= first.length);
    if (!isClosed) items.push(`...${restText}`);
    return { text: `[${items.join(", ")}]` };
  }

  #object(schema: Schema, depth: number): Type {
    const properties = new Map(Object.entries(isObject(schema.properties) ? schema.properties : {}));
    const required = new Set(listOf(schema.required).filter((name) => typeof name === "string"));
    for (const name of required) {
      if (!properties.has(name)) properties.set(name, true);
    }
    const members = [...properties].map(([name, property]) => {
      const mark = required.has(name) ? "" : "?";
      return `${this.#commentOn(property)}${memberName(name)}${mark}: ${this.#typeOf(property, depth + 1).text}`;
    });
    const others = this.#otherProperties(schema, properties.size > 0, depth);
    if (others) members.push(`[key: string]: ${others.text}`);

    if (members.length === 0) return { text: "{}" };
    const oneLine = `{ ${members.join("; ")} }`;
    if (oneLine.length <= LONGEST_ONE_LINE_OBJECT && !oneLine.includes("\n")) return { text: oneLine };
    return { text: `{\n${members.map((member) => indented(`${member};`)).join("\n")}\n}` };
  }

  /** The type of the properties that have no name of their own. A schema that lists properties seldom wants others unless it says so. */
  #otherProperties(schema: Schema, hasNamed: boolean, depth: number): Type | undefined {
    const { additionalProperties, patternProperties } = schema;
    const schemas = isObject(patternProperties) ? Object.values(patternProperties) : [];
    if (additionalProperties) schemas.push(additionalProperties);
    if (schemas.length === 0) return additionalProperties === false || isObject(schema.properties) ? undefined : UNKNOWN;
    // TypeScript would hold the named properties to this type as well.
    if (hasNamed) return UNKNOWN;
    return union(schemas.map((other) => this.#described(other, depth + 1)));
  }

  #commentOn(schema: unknown): string {
    if (!isObject(schema) || this.#detail.comments === 0) return "";
    return comment(descriptionOf(schema), this.#detail.comments, tagsOf(schema));
  }
}
