/** The member `toolbay` of the project's package.json. */

import { readFileSync } from "node:fs";
import { BuildError } from "../progress.mjs";

/**
 * @typedef {object} Settings
 * @property {import("../esbuild.mjs").Platform} [platform]
 * @property {Record<string, string[]>} unused For a package, what it imports and this plugin never makes it use.
 */

/** @param {unknown} value */
function isListOfNames(value) {
  return Array.isArray(value) && value.every((name) => typeof name === "string");
}

/** @returns {Settings} */
export function readSettings() {
  const { toolbay } = JSON.parse(readFileSync("package.json", "utf8").replace(/^\uFEFF/, ""));
  const { platform, unused = {} } = toolbay ?? {};
  if (![undefined, "node", "browser"].includes(platform)) {
    throw new BuildError(`toolbay.platform in package.json must be "node" or "browser", not ${JSON.stringify(platform)}`);
  }
  if (typeof unused !== "object" || unused === null || !Object.values(unused).every(isListOfNames)) {
    throw new BuildError('toolbay.unused in package.json must give a list for each package, such as { "open": ["child_process"] }');
  }
  return { platform, unused };
}
