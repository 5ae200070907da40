/**
 * Bundles a package's program into one function, so that the engine can run it more than once. Node's modules stay
 * outside, and come through its parameter `require`.
 */

import { readFileSync, realpathSync } from "node:fs";
import { dirname, extname, posix, relative } from "node:path";
import { esbuild } from "../esbuild.mjs";
import { EMPTY_GENERATOR } from "../node/idioms.mjs";
import { LOWERED_AWAIT } from "../node/layer.mjs";
import { builtinName } from "../node/modules.mjs";
import { isWithin, packageOf } from "../node/owners.mjs";
import { BuildError } from "../progress.mjs";
import { seenAs } from "./files.mjs";
import { offers, offersFor } from "./requires.mjs";

/**
 * @typedef {object} Program
 * @property {string} code A script, whose value is the function.
 * @property {Map<string, Set<string>>} packages For the folder of each that has code in it, the modules of Node's that it imports.
 * @property {boolean} hasContexts Whether it uses `AsyncLocalStorage`.
 */

/** QuickJS keeps the text of each function. */
export const COMPACT = /** @type {const} */ ({ target: "es2024", minifyWhitespace: true, lineLimit: 400, legalComments: "none" });

/** Node's own `fetch`, as a package. It would open sockets, so src/server/undici.ts takes its place. */
const UNDICI = "undici";
const NAMES_ITS_PLACE = /import\.meta|__dirname|__filename|require\.main/;
const OUTSIDE = "outside";

/**
 * What a module knows of its own place.
 *
 * @param {string} file As the server sees it.
 * @param {boolean} isEntry
 * @returns {Record<string, string>} esbuild's option `define`.
 */
function placeOf(file, isEntry) {
  const meta = { url: `file://${file.split("/").map(encodeURI).join("/")}`, filename: file, dirname: posix.dirname(file), main: isEntry };
  return {
    "import.meta": JSON.stringify(meta),
    __filename: JSON.stringify(meta.filename),
    __dirname: JSON.stringify(meta.dirname),
    ...(isEntry && { "require.main": "module" }),
  };
}

/**
 * Reads each file, and none outside the package's folder: an import could otherwise put any of the user's files into the component.
 *
 * @param {string} root
 * @param {string} entry
 * @returns {import("esbuild").Plugin}
 */
function packageFiles(root, entry) {
  return {
    name: "package-files",
    setup(build) {
      build.onLoad({ filter: /./, namespace: "file" }, async ({ path, with: attributes }) => {
        if (!isWithin(realpathSync(path), root)) return { errors: [{ text: `it imports ${path}, which is outside its package` }] };
        const isScript = path === entry || [".js", ".mjs", ".cjs"].includes(extname(path));
        if (!isScript || attributes.type) return undefined;
        let text = readFileSync(path, "utf8");
        const file = seenAs(root, path);
        const { before = "", after = "", define } = offersFor(text, file);
        if (define || NAMES_ITS_PLACE.test(text)) {
          const options = { define: { ...placeOf(file, path === entry), ...define }, sourcefile: relative(root, path) };
          text = (await esbuild().transform(text, options)).code;
        }
        return { contents: before + text + after, loader: "js" };
      });
    },
  };
}

/**
 * What cannot be bundled is asked of `require` when it is needed. That gives one of Node's modules, or throws as Node would.
 *
 * @param {string} root
 * @param {string} entry
 * @returns {import("esbuild").Plugin}
 */
function leavingOut(root, entry) {
  return {
    name: "leaving-out",
    setup(build) {
      build.onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData, with: attributes }) => {
        if (pluginData) return undefined;
        const name = builtinName(path) ?? (path === UNDICI ? path : undefined);
        if (name) return { path: name, namespace: OUTSIDE };
        const found = await build.resolve(path, { kind, resolveDir, with: attributes, pluginData: "is it there" });
        // A package that is installed above the folder is no part of what was locked.
        const isLocked = found.errors.length === 0 && (/^[./]/.test(path) || isWithin(found.path, root));
        if (!isLocked || found.path.endsWith(".node")) return { path, namespace: OUTSIDE };
        // A package that says that it has no side effects means its library, and not its program.
        return { path: found.path, sideEffects: found.sideEffects || packageOf(found.path) === packageOf(entry) };
      });
      build.onLoad({ filter: /./, namespace: OUTSIDE }, ({ path }) => ({ contents: `module.exports = __outside(${JSON.stringify(path)});` }));
    },
  };
}

/**
 * @param {import("./lock.mjs").Lock} lock
 * @param {import("esbuild").Metafile} metafile
 * @returns {Program["packages"]}
 */
function packagesIn(lock, { inputs, outputs }) {
  const packages = new Map();
  for (const [file, { bytesInOutput }] of Object.values(outputs).flatMap((output) => Object.entries(output.inputs))) {
    const folder = lock.folderOf(file);
    if (!folder || bytesInOutput === 0) continue;
    const outside = (inputs[file]?.imports ?? []).filter(({ path }) => path.startsWith(`${OUTSIDE}:`)).map(({ path }) => path.slice(OUTSIDE.length + 1));
    packages.set(folder, new Set([...(packages.get(folder) ?? []), ...outside]));
  }
  return packages;
}

/**
 * @param {string} root The folder that has `node_modules`.
 * @param {import("./lock.mjs").Lock} lock
 * @param {string} entry
 * @returns {Promise<Program>}
 */
export async function bundleProgram(root, lock, entry) {
  const building = esbuild().build({
    stdin: { contents: `import ${JSON.stringify(entry)};`, resolveDir: dirname(entry) },
    absWorkingDir: root,
    tsconfigRaw: {},
    platform: "node",
    // As in Node.js, and not what a package offers to bundlers.
    conditions: ["module-sync"],
    mainFields: ["main"],
    ...COMPACT,
    format: "esm",
    bundle: true,
    keepNames: true,
    supported: { "dynamic-import": false },
    banner: { js: "program = async function (require, __outside) {" },
    footer: { js: "}" },
    plugins: [offers(root, lock), leavingOut(root, entry), packageFiles(root, entry)],
    write: false,
    metafile: true,
    logLevel: "silent",
  });
  const { outputFiles, metafile } = await building.catch((/** @type {import("esbuild").BuildFailure} */ failure) => {
    if (!failure.errors) throw failure;
    const errors = failure.errors.map(({ text, location }) => `  ${location ? `${location.file}:${location.line}: ` : ""}${text}`);
    throw new BuildError(`it could not be bundled:\n${errors.join("\n")}`);
  });
  let code = outputFiles[0]?.text ?? "";
  const hasContexts = /new [\w$.]*AsyncLocalStorage/.test(code);
  // An `await` at the top level of a module can be lowered only now that it stands in a function.
  if (hasContexts) ({ code } = await esbuild().transform(code.replace(...EMPTY_GENERATOR), { ...COMPACT, supported: LOWERED_AWAIT }));
  return { code: `{ let program; ${code}; program; }`, packages: packagesIn(lock, metafile), hasContexts };
}
