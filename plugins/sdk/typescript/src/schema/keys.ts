/**
 * Zod drops a map's key `__proto__` in silence, and Valibot `constructor` and `prototype` too. To a
 * count of words they are keys like any other. So their values are validated under other names, and
 * put back as own properties, which changes no prototype.
 */

import { type Eventually, andThen } from "../eventually.ts";
import { define } from "../json.ts";
import { partsOf } from "./inline.ts";
import type { Checked, Issue, JsonSchema, StandardSchema } from "./standard.ts";

const DROPPED = ["__proto__", "constructor", "prototype"];

type Validator = StandardSchema["~standard"];
type Container = Record<string, unknown>;

/** A key that `owner` lacks, which is at `path` in the validated value. */
interface Loss {
  owner: Container;
  path: string[];
  key: string;
  standIn: string;
}

function isContainer(value: unknown): value is Container {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Array.isArray(value);
}

/** Gives `given` with a stand-in for each key that `got` has lost, and adds those to `losses`. */
function withStandIns(given: unknown, got: unknown, path: string[], losses: Loss[]): unknown {
  if (given === got || !isContainer(given) || !isContainer(got)) return given;
  let copy: Container | undefined;
  const copied = (): Container => (copy ??= Array.isArray(given) ? Object.assign([], given) : { ...given });
  for (const key of DROPPED) {
    if (!Object.hasOwn(given, key) || Object.hasOwn(got, key)) continue;
    // Repeating the last letter keeps the key within most patterns.
    let standIn = key;
    while (Object.hasOwn(given, standIn)) standIn += key.at(-1);
    losses.push({ owner: got, path, key, standIn });
    delete copied()[key];
    copied()[standIn] = given[key];
  }
  for (const key in given) {
    if (typeof given[key] !== "object" || !Object.hasOwn(got, key)) continue;
    const member = withStandIns(given[key], got[key], [...path, key], losses);
    if (member !== given[key]) define(copied(), key, member);
  }
  return copy ?? given;
}

function validateKeepingKeys(validator: Validator, given: unknown): Eventually<Checked> {
  return andThen(validator.validate(given), (first) => {
    if (first.issues) return first;
    const losses: Loss[] = [];
    const renamed = withStandIns(given, first.value, [], losses);
    if (losses.length === 0) return first;
    return andThen(validateKeepingKeys(validator, renamed), (second) => {
      if (second.issues) return { issues: Array.from(second.issues, (issue) => withOwnKeys(issue, losses)) };
      for (const { owner, path, key, standIn } of losses) {
        const twin = path.reduce<unknown>((at, step) => (isContainer(at) ? at[step] : undefined), second.value);
        // An object that strips unknown keys has stripped the stand-in too.
        if (isContainer(twin) && Object.hasOwn(twin, standIn) && Object.isExtensible(owner)) define(owner, key, twin[standIn]);
      }
      return first;
    });
  });
}

function withOwnKeys({ message, path = [] }: Issue, losses: Loss[]): Issue {
  const keys = Array.from(path, (part) => (typeof part === "object" ? part.key : part));
  return { message, path: keys.map((key) => losses.find(({ standIn }) => standIn === key)?.key ?? key) };
}

/** The library's validator, which for a schema with maps also keeps their keys. */
export function validatorOf(schema: StandardSchema, own: JsonSchema): (value: unknown) => Eventually<Checked> {
  const validator = schema["~standard"];
  const hasMaps = partsOf(own).some((part) => typeof part.additionalProperties === "object" || part.patternProperties);
  return hasMaps ? (value) => validateKeepingKeys(validator, value) : validator.validate.bind(validator);
}
