/** Installs the project's own packages. */

import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { npm } from "./npm.mjs";
import { BuildError, step } from "./progress.mjs";

/** Asking npm takes longer than the quick check itself, so its last good answer is kept. */
const STAMP = "node_modules/.toolbay-checked";

/** Changes with the project's package.json, and whenever a package is installed or removed. */
function fingerprint() {
  const changed = ["node_modules", "node_modules/.package-lock.json"].map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs);
  return createHash("sha256").update(readFileSync("package.json")).update(changed.join()).digest("hex");
}

function writeStamp() {
  try {
    // Making the file changes its folder, so that comes before the fingerprint.
    writeFileSync(STAMP, "");
    writeFileSync(STAMP, fingerprint());
  } catch {
    // A project with no packages, or with read-only ones, asks npm each time.
  }
}

/** Does nothing if the packages that are there satisfy the project's package.json. */
export async function installDependencies() {
  if (existsSync(STAMP) && readFileSync(STAMP, "utf8") === fingerprint()) return;
  if (!npm("ls --depth=0", { quiet: true })) {
    await step("Installing the project's dependencies", () => {
      if (!npm("install", {})) throw new BuildError(`the packages were not installed; run "npm install" in ${process.cwd()}`);
    });
  }
  writeStamp();
}
