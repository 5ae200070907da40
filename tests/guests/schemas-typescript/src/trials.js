/**
 * Adds tools with generated schemas to a plugin, and says what calls of them must give. The SDK's unit
 * tests play these trials in `TestHost`, and the integration tests in the real host.
 */

import { Kinds, random } from "./kinds.js";

const DRAWS = 8;

/** A text that tells apart all the values that a handler might be given. */
function shown(value) {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (value instanceof Date) return `Date(${value.getTime()})`;
  if (value instanceof URL) return `URL(${value.href})`;
  if (Symbol.iterator in value) return `${value.constructor.name}(${Array.from(value, shown).join(", ")})`;
  return `{${Object.keys(value).sort().map((key) => `${key}: ${shown(value[key])}`).join(", ")}}`;
}

/** The value as a client writes it. `keeps` says which of an object's members are written. */
function written(value, keeps) {
  const members = (entries) => entries.filter(keeps).map(([key, member]) => `${JSON.stringify(String(key))}:${written(member, keeps)}`);
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null || value.toJSON) return JSON.stringify(value ?? null);
  if (value instanceof Uint8Array) return `"${btoa(String.fromCharCode(...value))}"`;
  if (value instanceof Map) return `{${members([...value])}}`;
  if (Symbol.iterator in value) return `[${Array.from(value, (item) => written(item, keeps))}]`;
  return `{${members(Object.entries(value))}}`;
}

function isInResult([key, member]) {
  return member !== undefined && !(member === null && String(key).startsWith("maybe"));
}

/** JSON cannot send a list that holds `undefined`. */
function hasGaps(value) {
  if (typeof value !== "object" || value === null) return value === undefined;
  return (Symbol.iterator in value ? [...value] : Object.values(value)).some(hasGaps);
}

/** One tool takes the kind and shows what it got. Another returns each of the values. */
function addTools(plugin, name, schema, { name: type }, values) {
  const options = { description: type.slice(0, 2000), readOnly: true };
  plugin.tool(`take_${name}`, { ...options, input: schema }, shown);
  plugin.tool(`give_${name}`, { ...options, output: schema }, ({ at }) => values[at]);
  return values.flatMap((value, at) => {
    const { issues, value: checked } = schema["~standard"].validate(value);
    const take = { type, tool: `take_${name}`, arguments: written(value, () => true) };
    if (issues) return hasGaps(value) ? [] : [{ ...take, isRefused: true }];
    const give = { type, tool: `give_${name}`, arguments: `{"at":${at}}`, structured: written(checked, isInResult) };
    return hasGaps(value) ? [give] : [{ ...take, text: shown(checked) }, give];
  });
}

/** Tries every leaf with all its values, and then `count` random types, in each library. */
export function addTrials(plugin, libraries, { seed, count }) {
  return ["zod", "valibot", "arktype"].flatMap((library) => {
    const rng = random(seed);
    const kinds = new Kinds(libraries, library, rng);
    const add = (name, kind, values) => {
      const schema = library === "valibot" ? libraries.toStandardJsonSchema(kind.schema) : kind.schema;
      return addTools(plugin, `${library}_${name}`, schema, kind, values);
    };
    const ofLeaves = kinds.leaves.flatMap((leaf, at) => {
      const values = leaf.values.map((value) => ({ field0: value }));
      return add(`leaf_${at}`, kinds.objectOf([leaf]), values);
    });
    const ofRandomTypes = Array.from({ length: count }, (_, at) => {
      const kind = kinds[rng.pick(["object", "object", "tagged"])](() => kinds.any(rng.below(3)));
      return add(at, kind, Array.from({ length: DRAWS }, kind.draw));
    });
    return [...ofLeaves, ...ofRandomTypes.flat()];
  });
}
