/** Whose a source file is. */

import { realpathSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { SDK, TOOLCHAIN } from "../project.mjs";

/** @type {Map<string, string>} esbuild follows symbolic links before it names a file. */
const realFolders = new Map();

/**
 * @param {string} path
 * @param {string} folder
 */
export function isWithin(path, folder) {
  if (!realFolders.has(folder)) realFolders.set(folder, realpathSync(folder));
  return [folder, realFolders.get(folder)].some((start) => `${resolve(path)}${sep}`.startsWith(`${start}${sep}`));
}

/** @param {string} path */
export function isOfToolchain(path) {
  return isWithin(path, TOOLCHAIN);
}

/**
 * Whether a file is the SDK's own, one of its bindings, or that of a library behind its APIs.
 *
 * @param {string} path
 */
export function isOfSdk(path) {
  return path.startsWith("world:") || isWithin(path, join(SDK, "src")) || isOfToolchain(path);
}

/**
 * @param {string} file
 * @returns {string | undefined} Nothing for the project's own code.
 */
export function packageOf(file) {
  return /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(relative(".", file).replaceAll("\\", "/"))?.[1];
}
