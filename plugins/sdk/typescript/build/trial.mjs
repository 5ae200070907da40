/**
 * Uses a toolchain that has just been installed. Its one native program, esbuild, is an optional
 * dependency, and npm succeeds even where it could not download that.
 */

import { spawnSync } from "node:child_process";
import { BuildError } from "./progress.mjs";

const TRIAL = `
  const { transform } = await import("esbuild");
  await transform("let a: number", { loader: "ts" });`;

/**
 * The trial has a process of its own, since Windows cannot rename a folder whose libraries are loaded.
 *
 * @param {string} folder
 */
export function tryOut(folder) {
  const code = `try { ${TRIAL} } catch (error) { console.error(error.message); process.exit(1); }`;
  const { status, signal, stderr, error } = spawnSync(process.execPath, ["--input-type=module", "--eval", code], { cwd: folder, encoding: "utf8" });
  if (status === 0) return;
  const reason = error?.message ?? (stderr.trim() || `It ended with ${signal ?? status}.`);
  throw new BuildError(
    "the toolchain that npm installed does not work, so it was not kept. If a download failed, build again. " +
      `Otherwise esbuild may not exist for Node.js ${process.version} on ${process.platform}-${process.arch}. ` +
      `It said:\n${reason.replace(/^/gm, "  ")}`,
  );
}
