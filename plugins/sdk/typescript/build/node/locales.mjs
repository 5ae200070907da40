/** Finds the project's own calls that pass a locale or options, which an engine without `Intl` ignores. */

import { placeOf } from "../esbuild.mjs";
import { MARK, ownerOfLine } from "./globals.mjs";
import { Tree, nameOfKey } from "./syntax.mjs";

/** @typedef {import("./syntax.mjs").Node} Node */

/** Each method, and how many arguments come before its locale. */
const METHODS = new Map([
  ["toLocaleString", 0],
  ["toLocaleDateString", 0],
  ["toLocaleTimeString", 0],
  ["toLocaleUpperCase", 0],
  ["toLocaleLowerCase", 0],
  ["localeCompare", 1],
]);

const MENTION = new RegExp([...METHODS.keys()].join("|"));
const TEST = new RegExp(`typeof (${MARK})?Intl\\b`);

/**
 * esbuild writes `undefined` as `void 0`, and an empty list of locales asks for the default.
 *
 * @param {Node} argument
 */
function saysNothing(argument) {
  if (argument.type === "ArrayExpression") return argument.elements.length === 0;
  return argument.type === "UnaryExpression" && argument.operator === "void";
}

/**
 * @param {Node} call
 * @returns {{ method: string, name: Node } | undefined}
 */
function withLocale(call) {
  if (call.type !== "CallExpression" || call.callee.type !== "MemberExpression") return undefined;
  const method = nameOfKey(call.callee.property, call.callee.computed) ?? "";
  const before = METHODS.get(method);
  if (before === undefined || call.arguments.slice(before).every(saysNothing)) return undefined;
  return { method, name: call.callee.property };
}

/**
 * A file that tests for `Intl` is taken to know what it does without it.
 *
 * @param {import("../esbuild.mjs").Output} survey
 * @returns {import("../esbuild.mjs").Message[]}
 */
export function ignoredLocales(survey) {
  const lines = survey.code.split("\n");
  const ownFilesWith = (/** @type {RegExp} */ pattern) =>
    new Set(survey.inputs.filter((file, line) => pattern.test(lines[line] ?? "") && ownerOfLine(survey, line) === file));
  const files = ownFilesWith(MENTION);
  for (const tester of ownFilesWith(TEST)) files.delete(tester);
  // Parsing the bundle is slow, and most projects are spared it.
  if (files.size === 0) return [];

  return new Tree(survey.code).importsAndCalls.flatMap((call) => {
    const found = withLocale(call);
    if (!found?.name.loc) return [];
    const { line, column } = found.name.loc.start;
    const place = files.has(survey.inputs[line - 1] ?? "") && placeOf(survey, line - 1, column);
    if (!place) return [];
    const what = `${found.method} with a locale or options`;
    return { text: `${place.file}:${place.line} uses ${what}, which cannot work: the engine has no Intl, and ignores them` };
  });
}
