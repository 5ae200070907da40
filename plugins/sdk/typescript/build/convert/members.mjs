/** What Node's modules have. A converted server finds all of it, so that it fails only where it calls what the layer lacks. */

import { builtinModules } from "node:module";

/** Code reads these as it loads. Other values would tell of the machine that converts. */
const CONSTANTS = /^(constants|[A-Z][A-Z_0-9]+)$/;

/** Code tests for the newer functions of these before it calls them, so it is given only their classes. */
const STILL_GROWING = /^(async_hooks|buffer|events|module|perf_hooks|stream|url|util)\b/;

/** @returns {import("../../src/server/launch.ts").Launch["members"]} */
export function nodesMembers() {
  const names = builtinModules.filter((name) => !name.startsWith("_") && !/^(node:)?(sys|test.*|process)$/.test(name));
  return Object.fromEntries(
    names.map((name) => {
      const members = Object.entries(process.getBuiltinModule(name) ?? {}).filter(([member]) => !member.startsWith("_"));
      const functions = members.filter(([, value]) => typeof value === "function").map(([member]) => member);
      const given = STILL_GROWING.test(name) ? functions.filter((member) => /^[A-Z]/.test(member)) : functions;
      const constants = members.filter(([member, value]) => CONSTANTS.test(member) && typeof value !== "function");
      return [name.replace(/^node:/, ""), { functions: given, constants: Object.fromEntries(constants) }];
    }),
  );
}
