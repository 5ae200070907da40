import { SourceMap, createRequire, isBuiltin } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { BuildError } from "./progress.mjs";
import { SDK, TOOLCHAIN } from "./project.mjs";

/** @typedef {{ code: string, table: import("../src/component/traceback.ts").LineTable }} Bundle */

const LINES_PLACEHOLDER = JSON.stringify("toolbay: the table of lines");

/** @param {import("./project.mjs").Project} project */
function options(project) {
  return {
    entryPoints: [join(SDK, "src/component/index.ts")],
    // The SDK is the one that matches this script and the WIT, whatever the project has installed.
    alias: { "toolbay-entry": resolve(project.main), "@toolbay/sdk": join(SDK, "src/index.ts") },
    inject: [join(SDK, "src/component/env.ts")],
    define: {
      TOOLBAY_VERSION: JSON.stringify(project.version),
      TOOLBAY_LINES: LINES_PLACEHOLDER,
      "process.env.NODE_ENV": '"production"',
      global: "globalThis",
    },
    external: ["toolbay:*", "wasi:*"],
    // The engine has the globals of a web worker.
    platform: "browser",
    conditions: ["worker", "module"],
    target: "es2024",
    format: "esm",
    bundle: true,
    sourcemap: "external",
    outfile: "bundle.js",
    write: false,
    logLevel: "silent",
  };
}

/**
 * Replaces esbuild's advice on an import that it cannot resolve, which names its own options.
 *
 * @param {{ text: string }} message
 */
function withAdvice(message) {
  const wanted = /^Could not resolve "([^./].*)"$/.exec(message.text)?.[1];
  if (!wanted) return message;
  const name = wanted.split("/", wanted.startsWith("@") ? 2 : 1).join("/");
  const text = isBuiltin(wanted)
    ? "A plugin does not run in Node.js. It has the APIs of a web worker, and `files` from @toolbay/sdk."
    : `Install it with "npm install ${name}".`;
  return { ...message, notes: [{ text }] };
}

/**
 * @param {string} code
 * @param {string} sourceMap
 * @returns {Bundle["table"]}
 */
function lineTable(code, sourceMap) {
  const map = new SourceMap(JSON.parse(sourceMap));
  const files = map.payload.sources;
  const lines = code.split("\n").map((text, line) => {
    const entry = map.findEntry(line, text.length - text.trimStart().length);
    if (!("originalSource" in entry)) return null;
    return /** @type {[number, number]} */ ([files.indexOf(entry.originalSource), entry.originalLine + 1]);
  });
  return { files, lines };
}

/**
 * Bundles the project, its packages and the SDK into one module.
 *
 * @param {import("./project.mjs").Project} project
 * @returns {Promise<Bundle>}
 */
export async function bundle(project) {
  const esbuild = createRequire(join(TOOLCHAIN, "package.json"))("esbuild");
  const result = await esbuild.build(options(project)).catch((/** @type {unknown} */ failure) => failure);
  if (!result.errors) throw result;
  for (const [kind, messages] of [["warning", result.warnings], ["error", result.errors.map(withAdvice)]]) {
    process.stderr.write((await esbuild.formatMessages(messages, { kind, color: process.stderr.isTTY })).join(""));
  }
  if (result.errors.length > 0) throw new BuildError(`${project.main} could not be bundled`);

  const [{ text: sourceMap }, { text }] = result.outputFiles;
  const table = lineTable(text, sourceMap);
  const code = text.replace(LINES_PLACEHOLDER, () => JSON.stringify(JSON.stringify(table)));
  // The engine cannot parse \p{...} in a regular expression. The rewrite keeps every line in place.
  const compat = pathToFileURL(join(TOOLCHAIN, "node_modules/@bytecodealliance/jco/dist/engine-compat.js"));
  const { rewriteUnicodePropertyEscapes } = await import(compat.href);
  return { code: rewriteUnicodePropertyEscapes(code) ?? code, table };
}
