/** Corrects what @valibot/to-json-schema writes, through its `overrideSchema` and `overrideAction` options. */

import { SchemaError } from "../../checks.ts";
import { isObject } from "../../json.ts";
import { CONSTRAINTS, LENIENT, UNDEFINED, instanceOf, native, onlyUndefined, remove, unfit } from "../marks.ts";
import { changesMeaning } from "../pattern.ts";
import type { JsonSchema, Side, StandardSchema } from "../standard.ts";

/** The parts of Valibot's schemas and actions that are read here. */
interface Node {
  kind: string;
  type: string;
  requirement?: unknown;
  literal?: unknown;
  default?: unknown;
  fallback?: unknown;
  class?: Parameters<typeof instanceOf>[0];
  pipe?: Node[];
  wrapped?: Node;
  entries?: Record<string, Node>;
  item?: Node;
  items?: Node[];
  options?: Node[];
  key?: Node;
  value?: Node;
  rest?: Node;
}

const UNFIT_TYPES: Record<string, string> = { symbol: "a symbol", nan: "NaN", function: "a function", file: "a File", blob: "a Blob" };
const MAY_BE_UNDEFINED = ["optional", "nullish", "undefinedable"];

/** Transformations that exist only in TypeScript's types, and those that keep the value's type. */
const CHANGES_NOTHING = ["brand", "flavor", "readonly"];
const KEEPS_TYPE = /^(trim|normalize|to_\w+_case|to_(min|max)_value|(filter|sort)_items)/;

/** These take no seconds and no offset, so no value of theirs has the format that they are given. */
const MISNAMED_FORMATS = ["iso_date_time", "iso_time"];

/** Each conversion finds the sets and maps one level further down, which must come to an end. */
const MOST_MEMBERS = 1000;

function changesValue(node: Node): boolean {
  return node.kind === "transformation" && !CHANGES_NOTHING.includes(node.type);
}

/** Whether a check that follows the schema sees another value than the schema was given. */
function hasChanges({ pipe = [], wrapped }: Node): boolean {
  return pipe.slice(1).some((item) => changesValue(item) || item.kind === "schema") || [pipe[0], wrapped].some((inner) => inner && hasChanges(inner));
}

/** The converter never shows a schema that has a pipe, so its fallback is noted from its parent. */
function markFallbacks(node: Node, json: JsonSchema): void {
  const cases = json.anyOf ?? json.oneOf ?? json.allOf;
  const children: [Node | undefined, unknown][] = [
    [node, json],
    [node.wrapped, node.type.startsWith("null") ? cases?.[0] : json],
    [node.item ?? node.rest ?? node.value, json.items ?? json.additionalProperties],
  ];
  for (const [name, entry] of Object.entries(node.entries ?? {})) children.push([entry, json.properties?.[name]]);
  for (const [at, item] of (node.items ?? node.options ?? []).entries()) children.push([item, (json.prefixItems ?? cases)?.[at]]);
  for (const [child, schema] of children) {
    if (child?.fallback !== undefined && isObject(schema)) schema[LENIENT] = "caught";
  }
}

class Conversion {
  /** The members of sets and maps, which the converter describes only if it is given them by name. */
  readonly members: Node[] = [];
  /** The schemas whose further checks are not of the JSON value, each as it was before those. */
  readonly #sealed = new WeakMap<JsonSchema, JsonSchema>();
  readonly #side: Side;

  constructor(side: Side) {
    this.#side = side;
  }

  #refer(member: Node): JsonSchema {
    if (!this.members.includes(member)) this.members.push(member);
    return { $ref: `#/$defs/member${this.members.indexOf(member)}` };
  }

  #described({ type, literal, key, value, class: ofClass }: Node): JsonSchema | undefined {
    if (type === "date" || type === "bigint") return native(type);
    if (typeof literal === "bigint") return native("bigint");
    if (type === "undefined" || type === "void") return onlyUndefined();
    if (type === "instance" && ofClass) return instanceOf(ofClass, this.#side);
    if (type === "set" && value) return { ...native("set"), items: this.#refer(value) };
    if (type === "map" && value) {
      if (key?.entries || key?.item) return unfit("a Map with objects as keys");
      return { ...native(key?.type === "number" ? "map by number" : "map"), additionalProperties: this.#refer(value) };
    }
    const what = UNFIT_TYPES[type];
    return what ? unfit(what) : undefined;
  }

  correctSchema(node: Node, json: JsonSchema): void {
    const described = this.#described(node);
    Object.assign(json, described);
    if (MAY_BE_UNDEFINED.includes(node.type) && node.default === undefined) json[UNDEFINED] = true;
    if (node.type === "loose_object") json.additionalProperties = {};
    markFallbacks(node, json);
    const isChangedInput = this.#side === "input" && hasChanges(node);
    if (described || isChangedInput || this.#sealed.has(json)) this.#sealed.set(json, { ...json });
  }

  correctAction(action: Node, json: JsonSchema): void {
    const before = this.#sealed.get(json);
    if (action.kind !== "validation") {
      if (changesValue(action) && this.#side === "output") return this.#forget(action, json);
      if (changesValue(action) || before) this.#sealed.set(json, { ...json });
    } else if (before) {
      remove(json, Object.keys(json));
      Object.assign(json, before);
    } else {
      const { requirement } = action;
      if (requirement instanceof RegExp && changesMeaning(requirement.flags) && json.pattern === requirement.source) delete json.pattern;
      if (MISNAMED_FORMATS.includes(action.type) && requirement instanceof RegExp) {
        delete json.format;
        json.pattern = requirement.source;
      }
    }
  }

  /** What was known of a value before a transformation does not describe the output. */
  #forget(action: Node, json: JsonSchema): void {
    this.#sealed.delete(json);
    if (KEEPS_TYPE.test(action.type)) return remove(json, [...CONSTRAINTS, "format", "enum", "const", "not"]);
    remove(json, Object.keys(json).filter((keyword) => keyword !== "title" && keyword !== "description"));
  }
}

export function convertValibot(schema: StandardSchema, side: Side): JsonSchema {
  const conversion = new Conversion(side);
  for (;;) {
    const known = conversion.members.length;
    const libraryOptions = {
      errorMode: "ignore",
      ...(known > 0 && { definitions: Object.fromEntries(conversion.members.map((member, at) => [`member${at}`, member])) }),
      overrideSchema: (seen: { valibotSchema: Node; jsonSchema: JsonSchema }) => conversion.correctSchema(seen.valibotSchema, seen.jsonSchema),
      overrideAction: (seen: { valibotAction: Node; jsonSchema: JsonSchema }) => conversion.correctAction(seen.valibotAction, seen.jsonSchema),
    };
    const json = schema["~standard"].jsonSchema[side]({ target: "draft-2020-12", libraryOptions });
    if (conversion.members.length === known) return json;
    if (known > MOST_MEMBERS) throw new SchemaError("a lazy schema makes a new set or map each time; define that once, outside its function");
  }
}
