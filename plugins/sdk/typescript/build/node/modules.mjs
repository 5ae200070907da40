/** The layer's modules: which there are, what each has, and how esbuild finds them. */

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { esbuild } from "../esbuild.mjs";
import { SDK, TOOLCHAIN } from "../project.mjs";
import { isOfSdk, isOfToolchain, isWithin } from "./owners.mjs";

const LAYER = join(SDK, "src/node");

/** The namespace of the modules that `require` and `import` are given. */
export const BUILTIN = "node";

/** What the SDK's sources call folders of libraries. tests/typescript/tsconfig.json has the same. */
const SHORT_NAMES = {
  "jco-std/": "@bytecodealliance/jco-std/dist/wasi/0.2.x/node/24.x.x/",
  "unenv/": "unenv/dist/runtime/node/",
};

/** Imports within libraries that are given something else. */
const REPLACED = new Map([
  // This form of Brotli's dictionary is a tenth of the size of the one for Node.
  ["#dictionary-data", join(TOOLCHAIN, "node_modules/brotli/dec/dictionary-browser.js")],
]);

/** Its builds for Node and for browsers each need their platform's decoders, so its plain files are taken. */
const DECODERS = join(TOOLCHAIN, "node_modules/@exodus/bytes");
const OF_DECODERS = /^@exodus\/bytes\/|\/(platform|utf8\.auto|utf16)\.js$/;

/** readable-stream would bring a `process` and a `string_decoder` of its own. */
const STAND_INS = new Set(["process/", "string_decoder/"]);

/**
 * @param {string} specifier
 * @returns {string | undefined} The name of Node's module that it means, without the prefix.
 */
export function builtinName(specifier) {
  if (specifier.startsWith("node:")) return specifier.slice("node:".length);
  return isBuiltin(specifier) ? specifier : undefined;
}

export function moduleNames() {
  const files = readdirSync(join(LAYER, "modules"), { recursive: true, encoding: "utf8" });
  return files.filter((file) => file.endsWith(".ts")).map((file) => file.slice(0, -".ts".length).replaceAll("\\", "/"));
}

/** @param {string} name */
function fileOf(name) {
  const file = join(LAYER, "modules", `${name}.ts`);
  return existsSync(file) ? file : undefined;
}

/**
 * A module has what its file exports by name, so nothing needs to be kept in step with it.
 *
 * @param {string[]} names
 * @returns {Promise<Map<string, Set<string>>>} The members of those that the layer has.
 */
export async function membersOf(names) {
  const entryPoints = names.flatMap((name) => {
    const file = fileOf(name);
    return file ? [{ in: file, out: name }] : [];
  });
  const { metafile } = await esbuild().build({ entryPoints, outdir: "out", format: "esm", metafile: true, write: false });
  return new Map(entryPoints.map(({ out }) => [out, new Set(metafile.outputs[`out/${out}.js`]?.exports)]));
}

/**
 * Each is a CommonJS module, as in Node: one object that packages can patch, whichever way they import it.
 *
 * @param {string} name
 * @param {Iterable<string>} standIns Members that it lacks, but that a package must be able to name.
 */
function source(name, standIns) {
  const file = fileOf(name);
  const parts = [JSON.stringify(name), file ? `require(${JSON.stringify(file)})` : "{}", JSON.stringify([...standIns])];
  return `module.exports = require("./assemble.ts").assemble(${parts.join(", ")});`;
}

/**
 * Loads the layer's modules, and resolves what the SDK's own files import.
 *
 * @param {Map<string, Set<string>>} standIns For each module.
 * @returns {import("esbuild").Plugin}
 */
export function sdkImports(standIns = new Map()) {
  return {
    name: "sdk-imports",
    setup(build) {
      build.onLoad({ filter: /./, namespace: BUILTIN }, ({ path }) => ({ contents: source(path, standIns.get(path) ?? []), resolveDir: LAYER }));

      build.onResolve({ filter: OF_DECODERS }, ({ path, resolveDir }) => {
        if (path.startsWith(".")) return isWithin(resolveDir, DECODERS) ? { path: join(resolveDir, path) } : undefined;
        return isOfSdk(resolveDir) ? { path: join(realpathSync(DECODERS), path.replace("@exodus/bytes/", "")) } : undefined;
      });

      build.onResolve({ filter: /^[^./]/ }, ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData || /^(toolbay[:-]|wasi:)/.test(path) || !isOfSdk(resolveDir)) return undefined;
        const name = STAND_INS.has(path) ? path.slice(0, -1) : builtinName(path);
        if (name) return { path: name, namespace: BUILTIN };
        if (REPLACED.has(path)) return { path: REPLACED.get(path) };
        const short = Object.entries(SHORT_NAMES).find(([prefix]) => path.startsWith(prefix));
        if (short) return build.resolve(`./node_modules/${path.replace(...short)}`, { kind, resolveDir: TOOLCHAIN });
        if (isOfToolchain(resolveDir)) return undefined;
        return build.resolve(path, { kind, resolveDir: TOOLCHAIN, pluginData: "in the toolchain" });
      });
    },
  };
}
