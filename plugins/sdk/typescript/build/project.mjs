import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { BuildError } from "./progress.mjs";

export const SDK = fileURLToPath(new URL("..", import.meta.url));

// The variable is made absolute for the processes that the build starts in other folders.
const TOOLCHAINS = resolve(process.env.TOOLBAY_TOOLCHAINS || ".toolbay/toolchains");
process.env.TOOLBAY_TOOLCHAINS = TOOLCHAINS;

const LOCK_HASH = createHash("sha256").update(readFileSync(join(SDK, "toolchain/package-lock.json"))).digest("hex").slice(0, 16);

/** Where the packages of the SDK's lock file are installed, for all projects. */
export const TOOLCHAIN = join(TOOLCHAINS, `typescript-${LOCK_HASH}-${process.platform}-${process.arch}`);

/** @typedef {{ name: string, version: string, main: string }} Project */

/** @returns {Project} What the package.json in the working folder says. */
export function readProject() {
  let manifest;
  try {
    // npm takes a file with a byte order mark.
    manifest = JSON.parse(readFileSync("package.json", "utf8").replace(/^\uFEFF/, ""));
  } catch (error) {
    throw new BuildError(`package.json cannot be read: ${/** @type {Error} */ (error).message}`);
  }
  const { name, version = "0.0.0", main = "src/plugin.ts" } = manifest;
  if (!existsSync(main)) throw new BuildError(`the entry file ${main} does not exist; name yours under "main" in package.json`);
  return { name, version, main };
}
