/** Decides what becomes of each use of something that the layer lacks. */

import { placeOf } from "../esbuild.mjs";
import { ABSENT_GLOBALS, MARK, ownerOfLine } from "./globals.mjs";
import { KNOWN_UNUSED } from "./known.mjs";
import { membersOf } from "./modules.mjs";
import { packageOf } from "./owners.mjs";

/** @typedef {import("./uses.mjs").Use} Use */
/** @typedef {import("./settings.mjs").Settings} Settings */

/** The module that every native addon counts as. */
export const ADDON = "addon";

/** @type {[RegExp, string][]} */
const REASONS = [
  [/^addon\b/, "a plugin cannot load a native addon"],
  [/^(child_process|cluster)\b/, "a plugin cannot start a process"],
  [/^worker_threads\b/, "a plugin has one thread"],
  [/\.(create(Secure)?)?Server$/, "a plugin cannot listen for connections"],
  [/^(net|tls|dgram|dns|http2)\b/, "a TypeScript plugin has no sockets, and reaches the network with fetch, http or https"],
  [/^fs\b.*\.(un)?watch/, "a plugin cannot watch files"],
  [/^module\b/, "a plugin has only the modules that the build has bundled"],
];

/** @param {Use} use */
function nameOf({ module, member }) {
  return member === undefined ? module : `${module}.${member}`;
}

/**
 * @param {Settings} settings
 * @param {string | undefined} owner
 * @returns {string[]}
 */
export function unusedBy(settings, owner) {
  const lists = [KNOWN_UNUSED, settings.unused];
  return lists.flatMap((list) => (owner !== undefined && Object.hasOwn(list, owner) && list[owner]) || []);
}

/**
 * Code also reads properties that only other runtimes have, such as `process.browser`.
 *
 * @param {Use} use
 */
function isMissed({ module, member = "", kind }) {
  if (member in Function.prototype) return false;
  return kind === "call" || member in (process.getBuiltinModule(module) ?? {});
}

/**
 * @param {Use} use
 * @param {Set<string> | undefined} members Those of its module, if the layer has it.
 */
function isLacking(use, members) {
  if (use.kind === "import" || use.kind === "try" || use.kind === "test") return false;
  if (!members) return true;
  return use.member !== undefined && !members.has(use.member) && isMissed(use);
}

/**
 * @param {Use} use
 * @param {string[]} notes
 * @returns {import("../esbuild.mjs").Message}
 */
function refusal(use, notes) {
  const name = nameOf(use);
  const reason = REASONS.find(([pattern]) => pattern.test(name))?.[1] ?? "Toolbay's Node layer does not have it";
  const what = use.module === ADDON ? "a native addon" : name;
  return { text: `${use.place()} uses ${what}, which cannot work: ${reason}`, notes: notes.map((text) => ({ text })) };
}

/**
 * @param {Use[]} refused
 * @param {Settings} settings
 * @param {Map<string, Set<string>>} members
 */
function messages(refused, settings, members) {
  const unused = structuredClone(settings.unused);
  const shown = new Map();
  for (const use of refused) {
    const owner = packageOf(use.file);
    const entry = members.has(use.module) ? nameOf(use) : use.module;
    const key = `${owner ?? use.file} ${entry}`;
    if (shown.has(key)) continue;
    shown.set(key, use);
    if (owner) unused[owner] = [...(unused[owner] ?? []), entry];
  }
  const advice = [
    "If this plugin never makes these packages take those paths, say so in package.json. Such a path then throws.",
    `"toolbay": ${JSON.stringify({ platform: settings.platform, unused })}`,
  ];
  const last = [...shown.values()].findLast((use) => packageOf(use.file));
  return [...shown.values()].map((use) => refusal(use, use === last ? advice : []));
}

/**
 * The project's own code is refused for whatever it lacks. A package is refused too, unless it tests for
 * the member, catches the failure of the import, or is listed as not using it.
 *
 * @param {Use[]} uses
 * @param {Settings} settings
 */
export async function judge(uses, settings) {
  const members = await membersOf([...new Set(uses.map(({ module }) => module))]);
  const tests = uses.filter((use) => use.kind === "test" && use.member);
  const tested = new Set(tests.map((use) => `${use.file} ${nameOf(use)}`));
  const optional = uses.filter((use) => use.kind === "try" && !members.has(use.module) && packageOf(use.file));
  /** The imports that are to throw, each as its file and its module. */
  const failing = new Set(optional.map((use) => `${use.file} ${use.module}`));
  /** @type {Map<string, Set<string>>} */
  const standIns = new Map();
  const refused = [];
  for (const use of uses) {
    const owner = packageOf(use.file);
    if (!owner && !members.has(use.module)) refused.push(use);
    if (!isLacking(use, members.get(use.module)) || failing.has(`${use.file} ${use.module}`)) continue;
    if (tested.has(`${use.file} ${nameOf(use)}`)) continue;
    const isListed = unusedBy(settings, owner).some((entry) => entry === use.module || entry === nameOf(use));
    if (!isListed && use.kind !== "type") refused.push(use);
    // A stand-in would make another file's test pass.
    if (!use.member || tests.some((test) => nameOf(test) === nameOf(use))) continue;
    standIns.set(use.module, (standIns.get(use.module) ?? new Set()).add(use.member));
  }
  return { errors: messages(refused, settings, members), failing, standIns };
}

/**
 * Only the project's own code is refused for these. Many packages keep them for a feature that few call.
 *
 * @param {import("../esbuild.mjs").Output} survey
 * @returns {import("../esbuild.mjs").Message[]}
 */
export function refuseGlobals(survey) {
  const lines = [...survey.code.split("\n").entries()];
  return ABSENT_GLOBALS.flatMap((name) => {
    const own = lines.filter(([line, text]) => text.includes(MARK + name) && ownerOfLine(survey, line) === survey.inputs[line]);
    const testers = own.filter(([, text]) => text.includes(`typeof ${MARK}${name}`)).map(([line]) => survey.inputs[line]);
    const [line, text] = own.find(([line]) => !testers.includes(survey.inputs[line])) ?? [];
    const place = line !== undefined && placeOf(survey, line, text?.indexOf(MARK + name) ?? 0);
    return place ? { text: `${place.file}:${place.line} uses ${name}, which cannot work: the engine does not have it` } : [];
  });
}
