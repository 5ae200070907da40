import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { BuildError } from "./progress.mjs";

export const SDK = fileURLToPath(new URL("..", import.meta.url));
export const TOOLCHAIN = join(SDK, "toolchain");

/** @typedef {{ name: string, version: string, main: string }} Project */

/** @returns {Project} What the package.json in the working folder says. */
export function readProject() {
  let manifest;
  try {
    manifest = JSON.parse(readFileSync("package.json", "utf8"));
  } catch (error) {
    throw new BuildError(`package.json cannot be read: ${/** @type {Error} */ (error).message}`);
  }
  const { name, version = "0.0.0", main = "src/plugin.ts" } = manifest;
  if (!existsSync(main)) throw new BuildError(`the entry file ${main} does not exist; name yours under "main" in package.json`);
  return { name, version, main };
}
