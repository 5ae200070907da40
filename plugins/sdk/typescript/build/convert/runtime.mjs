/** Bundles what a converted server runs on: the web's APIs, every module of the Node layer, and the adapter. */

import { join } from "node:path";
import { bindings } from "../engine/bindings.mjs";
import { esbuild } from "../esbuild.mjs";
import { moduleNames, sdkImports } from "../node/modules.mjs";
import { LAST_MATCH, prelude } from "../node/prelude.mjs";
import { SDK } from "../project.mjs";
import { COMPACT } from "./program.mjs";

/** @param {import("./program.mjs").Program} program */
export async function bundleRuntime({ code, hasContexts }) {
  const loaders = moduleNames().map((name) => `"${name}": () => require("node:${name}")`);
  const lines = [`export const layer = { ${loaders.join(", ")} };`];
  if (hasContexts) lines.push('import "./node/contexts.ts";');
  if (LAST_MATCH.test(code)) lines.push('import "./web/last-match.ts";');
  const { outputFiles } = await esbuild().build({
    entryPoints: [join(SDK, "src/server/index.ts")],
    absWorkingDir: SDK,
    platform: "node",
    conditions: [],
    ...COMPACT,
    format: "esm",
    bundle: true,
    keepNames: true,
    define: { global: "globalThis" },
    plugins: [bindings(), prelude(lines), sdkImports()],
    write: false,
    logLevel: "silent",
  });
  return outputFiles[0]?.text ?? "";
}
