/** `require`, for what the build could not bundle: Node's modules, and the files of the server's package. */

import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { layer } from "toolbay-prelude";
import { coded } from "../node/common.ts";
import { PACKAGE, launch } from "./launch.ts";
import * as undici from "./undici.ts";

type Exports = Record<string, unknown>;

const builtins = new Map<string, Exports>([["undici", { ...undici }]]);

/** What one copy of the server has loaded, by file, and what its bundle offers, by the file that may ask and the specifier. */
export class Modules {
  readonly loaded = new Map<string, { exports: unknown }>();
  readonly offered = new Map<string, () => unknown>();
}

let { loaded, offered } = new Modules();

export function useModules(modules: Modules): void {
  ({ loaded, offered } = modules);
}

/** It is no arrow function, so that a class can extend it. */
function lacking(name: string): () => never {
  return function () {
    const cure = "without --sandbox wasm the server runs as a confined process";
    throw coded(new Error(`${name} cannot work in a component; ${cure}`), "ERR_NOT_SUPPORTED");
  };
}

function builtin(name: string): Exports {
  let module = builtins.get(name);
  if (module) return module;
  module = layer[name]?.() ?? {};
  builtins.set(name, module);
  if (name === "module") module.createRequire = createRequire;
  const { functions = [], constants = {} } = launch.members[name] ?? {};
  const members = [...functions.map((member) => [member, lacking(`${name}.${member}`)] as const), ...Object.entries(constants)];
  for (const [member, value] of members) if (!(member in module)) module[member] = value;
  if (!("promises" in module) && `${name}/promises` in launch.members) module.promises = builtin(`${name}/promises`);
  return module;
}

function builtinName(specifier: string): string | undefined {
  const name = specifier.replace(/^node:/, "");
  return builtins.has(name) || Object.hasOwn(layer, name) || Object.hasOwn(launch.members, name) ? name : undefined;
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() === true;
}

function fileAt(path: string): string | undefined {
  const described = join(path, "package.json");
  const main = isFile(described) ? join(path, JSON.parse(readFileSync(described, "utf8")).main ?? "index.js") : join(path, "index.js");
  return [path, main].flatMap((start) => [start, `${start}.js`, `${start}.json`, `${start}/index.js`]).find(isFile);
}

function find(specifier: string, folder: string): string {
  let found = /^\.{0,2}(\/|$)/.test(specifier) ? fileAt(resolve(folder, specifier)) : undefined;
  for (let above = folder; !found && !/^[./]/.test(specifier) && above !== "/"; above = dirname(above)) found = fileAt(join(above, "node_modules", specifier));
  if (!found) throw coded(new Error(`Cannot find module '${specifier}'`), "MODULE_NOT_FOUND");
  return found;
}

function load(file: string): unknown {
  const known = loaded.get(file);
  if (known) return known.exports;
  if (file.endsWith(".node")) lacking(`The native addon ${file}`)();
  const text = readFileSync(file, "utf8").replace(/^\uFEFF|^#!.*/, "");
  const module = { exports: file.endsWith(".json") ? JSON.parse(text) : {} };
  loaded.set(file, module);
  if (file.endsWith(".json")) return module.exports;
  try {
    Function("exports", "require", "module", "__filename", "__dirname", text).call(module.exports, module.exports, createRequire(file), module, file, dirname(file));
  } catch (error) {
    loaded.delete(file);
    throw error;
  }
  return module.exports;
}

export function createRequire(from: string | URL): (specifier: string) => unknown {
  const file = String(from).startsWith("file:") ? fileURLToPath(from) : String(from);
  const folder = file.endsWith("/") ? resolve(file) : dirname(file);
  function require(specifier: string): unknown {
    const name = builtinName(specifier);
    if (name) return builtin(name);
    const bundled = offered.get(`${file} ${specifier}`);
    return bundled ? bundled() : load(find(specifier, folder));
  }
  function resolveName(specifier: string): string {
    if (builtinName(specifier)) return specifier;
    // The files of what is bundled are not kept, but a server may only want to name it.
    const isBundled = offered.has(`${file} ${specifier}`) && !specifier.startsWith(".");
    return isBundled ? `${PACKAGE}/node_modules/${specifier}` : find(specifier, folder);
  }
  const main = { filename: launch.entry, path: dirname(launch.entry), children: [], paths: [] };
  return Object.assign(require, { main, cache: {}, extensions: {}, resolve: resolveName });
}

/** No call then has to load a module, and what the layer does as it loads is not taken for the server's doing. */
export function loadLayer(): void {
  for (const name of Object.keys(layer)) builtin(name);
}

/** What a new copy of the server's bundle is given. build/convert/requires.mjs says what that offers. */
export function requireForBundle(): unknown {
  const offer = (file: string, specifier: string, give: () => unknown): unknown => offered.set(`${file} ${specifier}`, give);
  return Object.assign(createRequire(launch.entry), { offer, createRequire });
}
