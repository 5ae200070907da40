/** The toolchain's programs for WebAssembly. Each is itself WebAssembly, and is loaded only when it is needed. */

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { TOOLCHAIN } from "../project.mjs";

/** @param {string} path Within `node_modules`. */
export function inToolchain(path) {
  return join(TOOLCHAIN, "node_modules", path);
}

/** @returns {Promise<typeof import("@bytecodealliance/jco-transpile/wasm-tools")>} */
export function wasmTools() {
  return import(pathToFileURL(inToolchain("@bytecodealliance/jco-transpile/dist/wasm-tools.js")).href);
}

/** @returns {Promise<typeof import("binaryen").default>} */
export async function loadBinaryen() {
  return (await import(pathToFileURL(inToolchain("binaryen/index.js")).href)).default;
}
