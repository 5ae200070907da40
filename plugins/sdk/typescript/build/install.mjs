import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BuildError, step } from "./progress.mjs";
import { TOOLCHAIN } from "./project.mjs";

/**
 * Runs npm through the shell, since on Windows it is a script.
 *
 * @param {string} command
 * @param {string} cwd
 */
function install(command, cwd) {
  const { status } = spawnSync(`${command} --no-audit --no-fund`, { cwd, shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw new BuildError(`the packages were not installed; run "${command}" in ${cwd}`);
}

/** Installs jco and esbuild, unless this lock file is already installed for this platform. */
export async function installToolchain() {
  const stamp = join(TOOLCHAIN, "node_modules", ".installed");
  const wanted = `${process.platform} ${process.arch}\n${readFileSync(join(TOOLCHAIN, "package-lock.json"), "utf8")}`;
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  await step("Installing the toolchain, once for this project", () => install("npm ci --ignore-scripts --include=optional", TOOLCHAIN));
  writeFileSync(stamp, wanted);
}

/** Installs the project's dependencies, unless those that are there satisfy its package.json. */
export async function installDependencies() {
  if (spawnSync("npm ls --depth=0", { shell: true, stdio: "ignore" }).status === 0) return;
  await step("Installing the project's dependencies", () => install("npm install", process.cwd()));
}
