/** Finds the case of a union that a JSON value is meant for. */

import { isObject } from "../json.ts";
import { mayFit, misfit } from "./fits.ts";
import { declared } from "./inline.ts";
import { NATIVE } from "./marks.ts";
import { branches } from "./mend.ts";
import type { JsonSchema } from "./standard.ts";

/** A case is likelier if it knows more of the value's properties, and then if it takes the value unchanged. */
function likelihood(root: JsonSchema, schema: JsonSchema, value: unknown): number {
  const all = branches(root, [schema]);
  const known = isObject(value) ? Object.keys(value).filter((name) => all.some((branch) => declared(branch, name))) : [];
  const isUnchanged = !schema[NATIVE] && misfit(root, schema, value) === undefined;
  return 2 * known.length + Number(isUnchanged);
}

/** The cases that may take the value, the likeliest first. */
export function likelyCases(root: JsonSchema, cases: readonly JsonSchema[], value: unknown): JsonSchema[] {
  if (value === null) return cases.filter((each) => mayFit(root, each, null));
  // Most unions only add `null` to a type.
  const others = cases.filter(({ type }) => type !== "null");
  if (others.length < 2) return others;
  const fitting = others.filter((each) => mayFit(root, each, value));
  if (fitting.length < 2) return fitting;
  const ranked = fitting.map((each) => ({ each, rank: likelihood(root, each, value) }));
  return ranked.sort((a, b) => b.rank - a.rank).map(({ each }) => each);
}
