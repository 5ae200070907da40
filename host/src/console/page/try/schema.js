// Reads as much of a JSON Schema as a form needs. The host checks the arguments against all of it.

import { isObject } from "../json.js";

/** @typedef {Record<string, unknown>} Schema */

/** References may form a loop or fan out without end, so one field follows only this many. */
const MOST_STEPS = 64;

/**
 * Follows references, joins `allOf`, and drops the choice of null, so that one plain schema is left where there is one.
 * @param {unknown} schema
 * @param {unknown} root
 * @param {{ left: number }} [steps]
 * @returns {Schema}
 */
export function flattened(schema, root, steps = { left: MOST_STEPS }) {
  steps.left -= 1;
  if (!isObject(schema) || steps.left < 0) return {};
  const { $ref, allOf, ...own } = schema;
  const parts = [...listOf(allOf)];
  if (typeof $ref === "string") parts.push(target($ref, root));
  const branches = branchesOf(own);
  if (branches.length === 1) parts.push(branches[0]);
  const flat = [...parts.map((part) => flattened(part, root, steps)), own];
  return {
    ...Object.assign({}, ...flat),
    properties: Object.fromEntries(flat.flatMap((part) => propertiesOf(part))),
    required: flat.flatMap((part) => listOf(part.required)),
  };
}

/** @param {Schema} schema */
export function propertiesOf(schema) {
  return isObject(schema.properties) ? Object.entries(schema.properties) : [];
}

/**
 * The one type that the schema allows beside null, or "" if there is no such type.
 * @param {Schema} schema
 */
export function typeOf(schema) {
  const types = [schema.type].flat().filter((type) => typeof type === "string" && type !== "null");
  if (types.length === 0 && propertiesOf(schema).length > 0) return "object";
  return types.length === 1 ? String(types[0]) : "";
}

/**
 * Every value that the schema allows, or none if it does not list them.
 * @param {Schema} schema
 * @returns {unknown[]}
 */
export function choicesOf(schema) {
  if ("const" in schema) return [schema.const];
  if (Array.isArray(schema.enum)) return schema.enum;
  const lists = branchesOf(schema).map((branch) => (isObject(branch) ? choicesOf(branch) : []));
  return lists.every((list) => list.length > 0) ? lists.flat() : [];
}

/**
 * @param {unknown} value
 * @returns {unknown[]}
 */
export function listOf(value) {
  return Array.isArray(value) ? value : [];
}

/** @param {Schema} schema */
function branchesOf(schema) {
  return listOf(schema.anyOf ?? schema.oneOf).filter((branch) => !isObject(branch) || branch.type !== "null");
}

/**
 * @param {string} reference
 * @param {unknown} root
 */
function target(reference, root) {
  if (reference !== "#" && !reference.startsWith("#/")) return undefined;
  let found = root;
  for (const segment of reference.split("/").slice(1)) {
    const key = unescaped(segment);
    if (typeof found !== "object" || found === null || !Object.hasOwn(found, key)) return undefined;
    found = Reflect.get(found, key);
  }
  return found;
}

/** @param {string} segment */
function unescaped(segment) {
  try {
    return decodeURIComponent(segment).replaceAll("~1", "/").replaceAll("~0", "~");
  } catch {
    return segment;
  }
}
