/** Idioms that esbuild has no option for, and that are rewritten as it reads a file. */

import { readFile } from "node:fs/promises";

/** @typedef {[pattern: RegExp, replacement: string]} Idiom */

/**
 * How an ES module gets itself a `require`. Without that line, esbuild bundles what the module requires.
 *
 * @type {Idiom}
 */
export const OWN_REQUIRE = [/\b(const|let|var) +require *= *(\w+\.)?createRequire\(import\.meta\.url\)(?=;|\r?\n)/g, ""];

/**
 * How code gets at the prototypes of the engine's async generators. It must stay one when the others are turned
 * into plain generators. One that is in a string is left alone.
 *
 * @type {Idiom}
 */
export const EMPTY_GENERATOR = [/(?<!["'`](return )?\(?)\basync +function *\* *\(\) *\{\s*\}/g, 'Function("return async function* () {}")()'];

/**
 * @param {Idiom[]} idioms
 * @returns {import("esbuild").Plugin}
 */
export function rewriting(idioms) {
  return {
    name: "idioms",
    setup(build) {
      build.onLoad({ filter: /\.[cm]?[jt]s$/, namespace: "file" }, async ({ path }) => {
        const text = await readFile(path, "utf8");
        const contents = idioms.reduce((before, idiom) => before.replace(...idiom), text);
        return contents === text ? undefined : { contents, loader: "default" };
      });
    },
  };
}
