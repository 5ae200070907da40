/**
 * Uses a toolchain that has just been installed. Its native programs are optional dependencies, and
 * npm succeeds even where it could not download one, or skipped it.
 */

import { spawnSync } from "node:child_process";
import { BuildError } from "./progress.mjs";

export const BUNDLER_TRIAL = `
  const { transform } = await import("esbuild");
  await transform("let a: number", { loader: "ts" });`;

export const COMPILER_TRIAL = `
  await import("./node_modules/@bytecodealliance/jco/dist/engine-compat.js");
  await import("@bytecodealliance/componentize-js");
  const { default: wizer } = await import("@bytecodealliance/wizer");
  const { execFileSync } = await import("node:child_process");
  execFileSync(wizer, ["--version"]);
  execFileSync(process.execPath, ["node_modules/@bytecodealliance/jco/dist/jco.js", "--version"]);`;

/**
 * The trial has a process of its own, since Windows cannot rename a folder whose libraries are loaded.
 *
 * @param {string} folder
 * @param {string} trial The code of a module, which is run in the folder.
 */
export function tryOut(folder, trial) {
  const code = `try { ${trial} } catch (error) { console.error(error.message); process.exit(1); }`;
  const { status, signal, stderr, error } = spawnSync(process.execPath, ["--input-type=module", "--eval", code], { cwd: folder, encoding: "utf8" });
  if (status === 0) return;
  const reason = error?.message ?? (stderr.trim() || `It ended with ${signal ?? status}.`);
  throw new BuildError(
    "the toolchain that npm installed does not work, so it was not kept. If a download failed, build again. " +
      `Otherwise one of its native programs may not exist for Node.js ${process.version} on ${process.platform}-${process.arch}. ` +
      `It said:\n${reason.replace(/^/gm, "  ")}`,
  );
}
