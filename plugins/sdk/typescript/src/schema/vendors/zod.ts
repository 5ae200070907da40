/** Corrects what Zod 4 writes as JSON Schema, through its `override` option. */

import { mapChildren } from "../inline.ts";
import { CONSTRAINTS, LENIENT, NATIVE, UNDEFINED, instanceOf, native, onlyUndefined, remove, unfit } from "../marks.ts";
import { changesMeaning } from "../pattern.ts";
import type { JsonSchema, Side, StandardSchema } from "../standard.ts";

/** The parts of Zod's schemas and checks that are read here. */
interface Node extends StandardSchema {
  _zod: {
    version?: { major: number; minor: number };
    bag: { Class?: Parameters<typeof instanceOf>[0] };
    def: {
      type: string;
      check?: string;
      format?: string;
      pattern?: RegExp;
      coerce?: boolean;
      checks?: Node[];
      values?: unknown[];
      shape?: Record<string, Node>;
      in?: Node;
      keyType?: Node;
      valueType?: Node;
    };
  };
}

/** The formats for which every value that Zod passes also passes a client's validator. */
const EXACT_FORMATS = ["date-time", "date", "uuid", "ipv4"];

const UNFIT_TYPES: Record<string, string> = { symbol: "a symbol", nan: "NaN", function: "a function", file: "a File" };

const MEMBER = "#/$defs/toolbay-member-";

/** One conversion. Zod does not look into a set or a map, so their members are converted apart. */
interface Conversion {
  side: Side;
  members: Node[];
}

function membersOf({ _zod: { def } }: Node, { members }: Conversion): JsonSchema {
  if (!def.valueType?.["~standard"].jsonSchema) return {};
  if (!members.includes(def.valueType)) members.push(def.valueType);
  return { $ref: `${MEMBER}${members.indexOf(def.valueType)}` };
}

function mapOf(node: Node, conversion: Conversion): JsonSchema {
  const keys = node._zod.def.keyType?._zod.def.type;
  if (keys === "object" || keys === "array") return unfit("a Map with objects as keys");
  return { ...native(keys === "number" ? "map by number" : "map"), additionalProperties: membersOf(node, conversion) };
}

/** The schema of a type that Zod leaves undescribed. */
function described(node: Node, conversion: Conversion): JsonSchema | undefined {
  const { def, bag } = node._zod;
  if (def.type === "date" || def.type === "bigint") return native(def.type);
  if (def.type === "literal" && def.values?.every((value) => typeof value === "bigint")) return native("bigint");
  if (def.type === "undefined" || def.type === "void") return onlyUndefined();
  if (def.type === "set") return { ...native("set"), items: membersOf(node, conversion) };
  if (def.type === "map") return mapOf(node, conversion);
  if (def.type === "custom" && bag.Class) return instanceOf(bag.Class, conversion.side);
  const what = UNFIT_TYPES[def.type];
  return what ? unfit(what) : undefined;
}

/** Zod lists every check, though one after `trim` says nothing of the input, nor one before it of the output. */
function correctChecks(node: Node, json: JsonSchema, side: Side): void {
  const checks = [node, ...(node._zod.def.checks ?? [])].map(({ _zod }) => _zod.def).filter(({ check }) => check);
  if (side === "output") checks.reverse();
  // The check of a URL also trims it.
  const firstChange = checks.findIndex(({ check, format }) => check === "overwrite" || format === "url");
  const misplaced = firstChange < 0 ? [] : checks.slice(firstChange + 1);
  if (misplaced.some(({ check }) => check !== "overwrite" && check !== "custom")) {
    remove(json, side === "output" ? [...CONSTRAINTS, "format"] : CONSTRAINTS);
  }
  if (checks.some(({ pattern }) => pattern && changesMeaning(pattern.flags))) remove(json, ["pattern", "allOf"]);
}

function isPreprocess({ _zod: { def } }: Node): boolean {
  return def.type === "pipe" && def.in?._zod.def.type === "transform";
}

/** Whether a property's own function makes a value of nothing, which only trying it can show. */
function fillsIn(property: Node): boolean {
  if (!isPreprocess(property)) return false;
  const checked = property["~standard"].validate(undefined);
  if (!(checked instanceof Promise)) return !checked.issues;
  checked.catch(() => undefined);
  return false;
}

function correct(node: Node, json: JsonSchema, conversion: Conversion): void {
  const { side } = conversion;
  const { def } = node._zod;
  Object.assign(json, described(node, conversion));
  correctChecks(node, json, side);
  if (side === "output" && typeof json.format === "string" && !EXACT_FORMATS.includes(json.format)) delete json.format;
  if (def.type === "optional") json[UNDEFINED] = true;
  if (["default", "prefault", "nonoptional"].includes(def.type)) delete json[UNDEFINED];
  if (def.type === "catch") json[LENIENT] = "caught";
  // Zod would write the default of a Set as {}, and fail at a bigint.
  if (typeof json.default === "bigint" || (json[NATIVE] && json[NATIVE] !== "date")) delete json.default;
  if (side === "output") return;
  if (def.coerce) json[LENIENT] = "coerced";
  if (isPreprocess(node)) json[LENIENT] = "prepared";
  const { shape } = def;
  if (shape && json.required) json.required = json.required.filter((name) => !shape[name] || !fillsIn(shape[name]));
}

function convertOne(schema: StandardSchema, conversion: Conversion): JsonSchema {
  const override = (seen: { zodSchema: Node; jsonSchema: JsonSchema }): void => correct(seen.zodSchema, seen.jsonSchema, conversion);
  return schema["~standard"].jsonSchema[conversion.side]({ target: "draft-2020-12", libraryOptions: { unrepresentable: "any", override } });
}

/** The schema, with its references pointing to where they lead once it is put at `place`. */
function moved(schema: JsonSchema, place: string): JsonSchema {
  const copy = mapChildren(schema, (child) => moved(child, place));
  if (copy.$ref && !copy.$ref.startsWith(MEMBER)) copy.$ref = `${place}${copy.$ref.slice(1)}`;
  return copy;
}

export function convertZod(schema: StandardSchema, side: Side): JsonSchema {
  const conversion: Conversion = { side, members: [] };
  const root = convertOne(schema, conversion);
  // The list grows as members turn out to hold sets of their own.
  for (const [at, member] of conversion.members.entries()) {
    (root.$defs ??= {})[`toolbay-member-${at}`] = moved(convertOne(member, conversion), `${MEMBER}${at}`);
  }
  return root;
}

/** Since 4.5, Zod counts an emoji as one character, as JSON Schema does. */
export function zodCountsCodePoints(schema: StandardSchema): boolean {
  const version = (schema as Partial<Node>)._zod?.version;
  return version !== undefined && (version.major > 4 || version.minor >= 5);
}
