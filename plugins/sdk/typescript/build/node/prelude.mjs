/** The module `toolbay-prelude`, which runs before the project's code and holds only what that code needs. */

import { join } from "node:path";
import { SDK } from "../project.mjs";
import { mentions } from "./globals.mjs";

/**
 * @param {string[]} lines Their imports are relative to the SDK's `src`.
 * @returns {import("esbuild").Plugin}
 */
export function prelude(lines) {
  return {
    name: "prelude",
    setup(build) {
      build.onResolve({ filter: /^toolbay-prelude$/ }, () => ({ path: "prelude", namespace: "toolbay" }));
      build.onLoad({ filter: /^prelude$/, namespace: "toolbay" }, () => ({ contents: lines.join("\n"), resolveDir: join(SDK, "src") }));
    },
  };
}

export const LAST_MATCH = /\bRegExp(\.(\$[1-9_]|input|last(Match|Paren)|(left|right)Context)\b|\[["']\$)/;

/**
 * What the engine lacks, and is too large or too slow to give to a plugin that does not need it.
 *
 * @param {import("../esbuild.mjs").Output} output
 */
export function linesForGaps(output) {
  const lines = [];
  if (mentions(output, /\bfetch\b/)) lines.push('import "./component/brotli.ts";');
  if (mentions(output, LAST_MATCH)) lines.push('import "./web/last-match.ts";');
  return lines;
}
