/**
 * The quick check. It makes the same bundle as the build does, and loads that in Node.js, which takes
 * a small part of the time that the compiler would. Only the SDK's own verdict on a definition fails
 * it: any other exception may be one that the real engine would not throw.
 */

import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { bundle } from "./bundle.mjs";
import { BuildError } from "./progress.mjs";
import { SDK } from "./project.mjs";

/** A top level that computes for longer than this is left to the build. */
const PATIENCE_MS = 5000;

/** @typedef {{ name: string, message: string, stack: string }} Thrown */

/**
 * Loads the bundle in a process that may neither write nor start another.
 *
 * @param {string} code
 * @returns {{ description?: object, thrown?: Thrown }}
 */
function load(code) {
  const permission = process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission";
  const loader = fileURLToPath(new URL("load.mjs", import.meta.url));
  const args = [permission, "--allow-fs-read=*", "--experimental-vm-modules", "--no-warnings", loader];
  const { status, stdout } = spawnSync(process.execPath, args, {
    input: code,
    env: { TZ: "UTC" },
    encoding: "utf8",
    timeout: PATIENCE_MS,
    killSignal: "SIGKILL",
    maxBuffer: Infinity,
  });
  return status === 0 && stdout ? JSON.parse(stdout) : {};
}

/**
 * The innermost place in the author's own files that a stack names.
 *
 * @param {string} stack
 * @param {import("./bundle.mjs").Bundle["table"]} table
 */
function placeOf(stack, { files, lines }) {
  for (const [, line] of stack.matchAll(/bundle\.js:(\d+):\d+/g)) {
    const origin = lines[Number(line) - 1];
    const file = origin && files[origin[0]];
    if (file && !file.includes("node_modules/") && !resolve(file).startsWith(SDK)) return `${file}:${origin[1]}`;
  }
  return undefined;
}

/**
 * Writes what the plugin defines to `out`, for the host to check by its own rules. Where it cannot
 * tell, it writes nothing.
 *
 * @param {import("./project.mjs").Project} project
 * @param {string} out
 */
export async function describe(project, out) {
  rmSync(out, { force: true });
  const { code, table } = await bundle(project, { warnings: false });
  const { description, thrown } = load(code);
  if (description) writeFileSync(out, JSON.stringify(description));
  if (!thrown) return;
  const place = placeOf(thrown.stack, table) ?? project.main;
  if (thrown.name === "DefinitionError") throw new BuildError(`${place}: ${thrown.message}`);
  console.error(`warning: ${place}: ${thrown.name}: ${thrown.message}`);
  console.error("  That is how the plugin failed to load in Node.js. The build goes on, as the engine may differ.");
}
