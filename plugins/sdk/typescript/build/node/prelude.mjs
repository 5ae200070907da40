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

/**
 * The engine has no Brotli, and a decoder is too large to give to a plugin that fetches nothing.
 *
 * @param {import("../esbuild.mjs").Output} output
 */
export function linesForFetch(output) {
  return mentions(output, /\bfetch\b/) ? ['import "./component/brotli.ts";'] : [];
}
