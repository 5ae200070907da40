/** Runs esbuild over the project, its packages and the SDK. */

import { SourceMap, createRequire } from "node:module";
import { join, resolve } from "node:path";
import { bindings } from "./engine/bindings.mjs";
import { SDK, TOOLCHAIN } from "./project.mjs";

/** @typedef {import("esbuild").BuildOptions} Options */
/** @typedef {import("esbuild").PartialMessage} Message */
/** @typedef {{ file: string, line: number }} Place */

/**
 * @typedef {object} Output
 * @property {string} code
 * @property {SourceMap} map It leads through the source maps of packages, to files that may be anywhere or nowhere.
 * @property {string[]} inputs For each line, the file that esbuild read it from.
 * @property {Message[]} errors
 * @property {Message[]} warnings
 */

export const LINES_PLACEHOLDER = JSON.stringify("toolbay: the table of lines");

/** Which builds of packages are taken. The engine has the globals of a web worker. */
const PLATFORMS = {
  browser: { platform: /** @type {const} */ ("browser"), conditions: ["worker", "module"] },
  node: { platform: /** @type {const} */ ("node"), conditions: [] },
};

/** @typedef {keyof typeof PLATFORMS} Platform */

/** @param {string} name One of the toolchain's packages. */
export function fromToolchain(name) {
  return createRequire(join(TOOLCHAIN, "package.json"))(name);
}

/** @returns {typeof import("esbuild")} */
export function esbuild() {
  return fromToolchain("esbuild");
}

/**
 * @param {import("./project.mjs").Project} project
 * @param {Platform} platform
 * @param {Options} more
 * @returns {Options}
 */
function options(project, platform, more) {
  return {
    entryPoints: [join(SDK, "src/component/index.ts")],
    // The SDK is the one that matches this script and the WIT, whatever the project has installed.
    alias: { "toolbay-entry": resolve(project.main), "@toolbay/sdk": join(SDK, "src/index.ts") },
    inject: [join(SDK, "src/component/env.ts")],
    ...PLATFORMS[platform],
    target: "es2024",
    format: "esm",
    bundle: true,
    sourcemap: "external",
    sourcesContent: false,
    outfile: "bundle.js",
    write: false,
    metafile: true,
    logLevel: "silent",
    ...more,
    plugins: [bindings(), ...(more.plugins ?? [])],
    define: {
      TOOLBAY_VERSION: JSON.stringify(project.version),
      TOOLBAY_LINES: LINES_PLACEHOLDER,
      "process.env.NODE_ENV": '"production"',
      global: "globalThis",
      ...more.define,
    },
  };
}

/**
 * esbuild names each file in a comment above its code.
 *
 * @param {string} code
 * @param {object} known By the names of the files.
 */
function inputsOfLines(code, known) {
  let input = "";
  return code.split("\n").map((text) => {
    if (text.startsWith("// ") && Object.hasOwn(known, text.slice(3))) input = text.slice(3);
    return input;
  });
}

/**
 * @param {import("./project.mjs").Project} project
 * @param {Platform} platform
 * @param {Options} more What is added to the usual options.
 * @returns {Promise<Output>} It has no code if it has errors.
 */
export async function runEsbuild(project, platform, more) {
  const result = await esbuild().build(options(project, platform, more)).catch((failure) => failure);
  if (!result.errors) throw result;
  const { errors, warnings, metafile, outputFiles = [{ text: '{"sources":[],"mappings":""}' }, { text: "" }] } = result;
  const [{ text: mapText }, { text: code }] = outputFiles;
  /** @type {SourceMap | undefined} */
  let map;
  return {
    code,
    // Reading it is slow, and of most surveys nobody asks for it.
    get map() {
      return (map ??= new SourceMap(JSON.parse(mapText)));
    },
    inputs: inputsOfLines(code, metafile?.inputs ?? {}),
    errors,
    warnings,
  };
}

/**
 * @param {Output} output
 * @param {number} line In the output, from 0.
 * @param {number} column
 * @returns {Place | undefined}
 */
export function placeOf({ map }, line, column) {
  const entry = map.findEntry(line, column);
  return "originalSource" in entry && entry.originalSource ? { file: entry.originalSource, line: entry.originalLine + 1 } : undefined;
}
