/** Installs the toolchain into the folder that all projects share. */

import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { npm } from "./npm.mjs";
import { BuildError, step } from "./progress.mjs";
import { SDK, installedFolder } from "./project.mjs";
import { BUNDLER_TRIAL, COMPILER_TRIAL, tryOut } from "./trial.mjs";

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
 * @param {string} source The SDK's folder that holds the lock file.
 * @param {string} folder
 * @param {string} trial
 */
function installInto(source, folder, trial) {
  const draft = `${folder}.${randomUUID()}.draft`;
  try {
    mkdirSync(draft, { recursive: true });
  } catch (error) {
    throw new BuildError(`the folder for toolchains cannot be written: ${/** @type {Error} */ (error).message}`);
  }
  try {
    sweepDrafts(dirname(folder));
    for (const file of ["package.json", "package-lock.json"]) copyFileSync(join(SDK, source, file), join(draft, file));
    if (!npm("ci --ignore-scripts --include=optional --prefer-offline", { cwd: draft })) {
      throw new BuildError("npm could not install the toolchain, for the reason that it gives above");
    }
    tryOut(draft, trial);
    renameSync(draft, folder);
  } catch (error) {
    // Another build may have finished the same install first.
    if (!existsSync(folder)) throw error;
  } finally {
    remove(draft);
  }
}

/**
 * @param {string} what
 * @param {string} source
 * @param {string} trial
 */
async function installOnce(what, source, trial) {
  const folder = installedFolder(source);
  if (!existsSync(folder)) await step(`Installing ${what} into ${dirname(folder)}, once`, () => installInto(source, folder, trial));
}

export function installBundler() {
  return installOnce("the bundler", "toolchain", BUNDLER_TRIAL);
}

export function installCompiler() {
  return installOnce("the compiler", "toolchain/compiler", COMPILER_TRIAL);
}

/** Toolbay 1.0 installed a toolchain in each project. */
export function removeProjectsToolchain() {
  remove(".toolbay/plugins/sdk/typescript/toolchain/node_modules");
}
