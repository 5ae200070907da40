/** Installs the toolchain into the folder that all projects share. */

import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { npm } from "./npm.mjs";
import { BuildError, step } from "./progress.mjs";
import { SDK, TOOLCHAIN } from "./project.mjs";
import { tryOut } from "./trial.mjs";

/** No install takes this long, so an older draft is what a killed build left. */
const DRAFT_LIFETIME_MS = 24 * 60 * 60 * 1000;

/** @param {string} folder */
function remove(folder) {
  rmSync(folder, { recursive: true, force: true });
}

/** @param {string} toolchains */
function sweepDrafts(toolchains) {
  for (const name of readdirSync(toolchains)) {
    if (!/^typescript-.*\.draft$/.test(name)) continue;
    const draft = statSync(join(toolchains, name), { throwIfNoEntry: false });
    if (draft && Date.now() - draft.mtimeMs > DRAFT_LIFETIME_MS) remove(join(toolchains, name));
  }
}

/**
 * Installs beside the folder, tries the result and then renames, so that a folder that exists is whole.
 *
 * @param {string} folder
 */
function installInto(folder) {
  const draft = `${folder}.${randomUUID()}.draft`;
  try {
    mkdirSync(draft, { recursive: true });
  } catch (error) {
    throw new BuildError(`the folder for toolchains cannot be written: ${/** @type {Error} */ (error).message}`);
  }
  try {
    sweepDrafts(dirname(folder));
    for (const file of ["package.json", "package-lock.json"]) copyFileSync(join(SDK, "toolchain", file), join(draft, file));
    if (!npm("ci --ignore-scripts --include=optional --prefer-offline", { cwd: draft })) {
      throw new BuildError("npm could not install the toolchain, for the reason that it gives above");
    }
    tryOut(draft);
    renameSync(draft, folder);
  } catch (error) {
    // Another build may have finished the same install first.
    if (!existsSync(folder)) throw error;
  } finally {
    remove(draft);
  }
}

/** These are the `engines` of the toolchain's packages. */
export function checkNode() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if ((major === 20 && minor >= 19) || (major === 22 && minor >= 12) || major > 22) return;
  throw new BuildError(
    `Node.js 22.12 or newer is needed, or 20.19 or a later 20, not ${process.version}; install it from https://nodejs.org, or with "nvm install --lts"`,
  );
}

export async function installToolchain() {
  if (!existsSync(TOOLCHAIN)) await step(`Installing the toolchain into ${dirname(TOOLCHAIN)}, once`, () => installInto(TOOLCHAIN));
}

/** Toolbay 1.0 installed a toolchain in each project. */
export function removeProjectsToolchain() {
  remove(".toolbay/plugins/sdk/typescript/toolchain/node_modules");
}
