/** What a server's packages need that no component has. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { KNOWN_UNUSED } from "../node/known.mjs";
import { packageOf } from "../node/owners.mjs";
import { BuildError } from "../progress.mjs";
import { filesIn } from "./files.mjs";
import { dependenciesOf } from "./lock.mjs";

/** @typedef {import("./program.mjs").Program} Program */
/** @typedef {import("./start.mjs").Job} Job */

export const PROCESS_SANDBOX = "Without --sandbox wasm it runs as a confined process, on Linux.";

/**
 * Many packages have their addon in an optional dependency for each platform.
 *
 * @param {string} folder
 * @param {string} root
 */
function hasAddon(folder, root) {
  const optional = dependenciesOf(folder, ["optionalDependencies"]).map((name) => join(root, "node_modules", name)).filter(existsSync);
  return existsSync(join(folder, "binding.gyp")) || [folder, ...optional].flatMap((one) => filesIn(one)).some(({ name }) => name.endsWith(".node"));
}

/**
 * The packages that import one of these modules, or have an addon, and are not known to do without.
 *
 * @param {Program} program
 * @param {Job} job
 * @param {string[]} modules
 */
function usersOf({ packages }, { root, unused }, modules) {
  const names = [...packages].flatMap(([folder, imported]) => {
    const name = packageOf(folder) ?? "";
    const isKnown = (/** @type {string} */ module) => Object.hasOwn(KNOWN_UNUSED, name) && KNOWN_UNUSED[name]?.includes(module);
    const uses = (/** @type {string} */ module) => !isKnown(module) && (module === "addon" ? hasAddon(folder, root) : imported.has(module));
    return !unused.includes(name) && modules.some(uses) ? [name] : [];
  });
  return [...new Set(names)].sort();
}

/**
 * @param {Program} program
 * @param {Job} job
 */
export function refuseNeeds(program, job) {
  const starters = usersOf(program, job, ["child_process", "cluster"]);
  const natives = usersOf(program, job, ["addon"]);
  const reasons = [];
  if (starters.length > 0) reasons.push(`a subprocess (child_process, in ${starters.join(", ")})`);
  if (natives.length > 0) reasons.push(`a native addon (in ${natives.join(", ")})`);
  if (reasons.length === 0) return;
  const flags = [...new Set([...starters, ...natives])].map((name) => `--unused ${name}`).join(" ");
  throw new BuildError(
    `it needs ${reasons.join(" and ")}, which a component cannot have. ${PROCESS_SANDBOX}\n` +
      `If the tools that you want never take that path, convert it with ${flags}. A call that does take it then fails.`,
  );
}

/**
 * `net` also has harmless functions, so this is only worth a remark.
 *
 * @param {Program} program
 * @param {Job} job
 */
export function socketUsers(program, job) {
  return usersOf(program, job, ["tls", "dgram"]);
}
