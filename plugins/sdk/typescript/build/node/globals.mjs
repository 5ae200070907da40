/**
 * Finds the code that needs Node's globals. esbuild is told to rename each free use of one, so that
 * its own analysis of scopes, and its removal of dead code, decide what counts.
 */

import { isOfSdk, packageOf } from "./owners.mjs";

/** Each global, and the module that has it. */
export const GLOBALS = { Buffer: "buffer", process: "process", setImmediate: "timers", clearImmediate: "timers" };

/** What Node has from V8, and the engine lacks. */
export const ABSENT_GLOBALS = ["Intl", "WebAssembly"];

/** @typedef {keyof typeof GLOBALS} Global */

export const MARK = "__node_";
export const MARKED = new RegExp(`(typeof )?\\b${MARK}(${Object.keys(GLOBALS).join("|")})\\b`, "g");

/**
 * @param {string[]} names
 * @returns {Record<string, string>} esbuild's option `define`.
 */
export function marking(names) {
  return Object.fromEntries(names.map((name) => [name, MARK + name]));
}

/**
 * A package tests for a global in one file and relies on the answer in another, so it counts as a whole.
 *
 * @param {import("../esbuild.mjs").Output} output
 * @param {number} line
 */
export function ownerOfLine(output, line) {
  const file = output.inputs[line];
  return !file || isOfSdk(file) ? undefined : (packageOf(file) ?? file);
}

/**
 * @param {import("../esbuild.mjs").Output} output Of a run that marked the globals.
 * @returns {Map<Global, Set<string>>} For each global, those who use it and never test for it.
 */
export function reliedOn(output) {
  /** @type {{ name: Global, owner: string, isTest: boolean }[]} */
  const found = [];
  for (const [line, text] of output.code.split("\n").entries()) {
    const owner = text.includes(MARK) && ownerOfLine(output, line);
    if (!owner) continue;
    for (const [, test, name] of text.matchAll(MARKED)) found.push({ name: /** @type {Global} */ (name), owner, isTest: Boolean(test) });
  }
  const tests = new Set(found.filter(({ isTest }) => isTest).map(({ name, owner }) => `${name} ${owner}`));
  const relied = new Map();
  for (const { name, owner } of found) {
    if (!tests.has(`${name} ${owner}`)) relied.set(name, (relied.get(name) ?? new Set()).add(owner));
  }
  return relied;
}

/**
 * Whether the project or one of its packages has a line that matches.
 *
 * @param {import("../esbuild.mjs").Output} output
 * @param {RegExp} pattern
 */
export function mentions(output, pattern) {
  return output.code.split("\n").some((text, line) => pattern.test(text) && ownerOfLine(output, line) !== undefined);
}
