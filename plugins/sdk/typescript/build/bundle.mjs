import { realpathSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, relative, resolve } from "node:path";
import { LINES_PLACEHOLDER, esbuild, placeOf } from "./esbuild.mjs";
import { bundleWithLayer } from "./node/layer.mjs";
import { readSettings } from "./node/settings.mjs";
import { bundleForWeb } from "./node/web.mjs";
import { BuildError } from "./progress.mjs";
import { SDK, TOOLCHAIN } from "./project.mjs";

/** @typedef {{ code: string, table: import("../src/component/traceback.ts").LineTable, callsTools: boolean }} Bundle */
/** @typedef {import("./esbuild.mjs").Message} Message */
/** @typedef {import("./esbuild.mjs").Output} Output */

/** @param {Message} message */
function unresolved({ text = "" }) {
  return /^Could not resolve "([^./].*)"$/.exec(text)?.[1];
}

/**
 * Replaces esbuild's advice on an import that it cannot resolve, which names its own options.
 *
 * @param {Message} message
 */
function withAdvice(message) {
  const wanted = unresolved(message);
  if (!wanted) return message;
  const name = wanted.split("/", wanted.startsWith("@") ? 2 : 1).join("/");
  return { ...message, notes: [{ text: `Install it with "npm install ${name}".` }] };
}

/** @param {Message} error */
function showsNodeCode(error) {
  const wanted = unresolved(error) ?? "";
  return isBuiltin(wanted) || wanted.startsWith("node:") || /\.node"/.test(error.text ?? "");
}

/**
 * A project that names no platform is a web worker for as long as it can be one, as in Toolbay 1.0.
 *
 * @param {import("./project.mjs").Project} project
 */
async function bundleForItsPlatform(project) {
  const settings = readSettings();
  if (!settings.platform) {
    const output = await bundleForWeb(project);
    if (!output.errors.some(showsNodeCode)) return output;
  }
  return bundleWithLayer(project, settings);
}

/**
 * Where the toolchain is installed says nothing in a traceback, and is not for those who get the component.
 *
 * @param {string} text
 */
function withoutToolchain(text) {
  const folder = relative(".", join(realpathSync(TOOLCHAIN), "node_modules")).replaceAll("\\", "/");
  return text.replaceAll(`${folder}/`, "toolchain/node_modules/");
}

/**
 * @param {Output} output
 * @returns {Bundle["table"]}
 */
function lineTable(output) {
  const { sources } = output.map.payload;
  const indexes = new Map(sources.map((file, index) => [file, index]));
  const lines = output.code.split("\n").map((text, line) => {
    const place = placeOf(output, line, text.length - text.trimStart().length);
    return place ? /** @type {[number, number]} */ ([indexes.get(place.file), place.line]) : null;
  });
  return { files: sources.map(withoutToolchain), lines };
}

/**
 * The form that src/component/traceback.ts unpacks.
 *
 * @param {Bundle["table"]} table
 */
function pack({ files, lines }) {
  let last = [-1, 0];
  const steps = lines.map((origin) => {
    if (!origin) return "-";
    const [file, line = 0] = last;
    last = origin;
    return origin[0] === file ? String(origin[1] - line - 1 || "") : origin.join(":");
  });
  return { files, steps: steps.join() };
}

/**
 * esbuild leaves out the functions of the SDK's `calls` unless the plugin, or one of its packages, uses them.
 *
 * @param {Output} output
 */
function callsTools({ code, inputs }) {
  const file = realpathSync(join(SDK, "src/calls.ts"));
  return code.split("\n").some((text, line) => text.includes("().calls.") && resolve(inputs[line] ?? "") === file);
}

/**
 * @param {"warning" | "error"} kind
 * @param {Message[]} messages
 */
async function report(kind, messages) {
  process.stderr.write((await esbuild().formatMessages(messages, { kind, color: process.stderr.isTTY })).join(""));
}

/**
 * Bundles the project, its packages and the SDK into one module.
 *
 * @param {import("./project.mjs").Project} project
 * @param {{ warnings?: boolean }} options
 * @returns {Promise<Bundle>}
 */
export async function bundle(project, { warnings = true } = {}) {
  const output = await bundleForItsPlatform(project);
  if (warnings) await report("warning", output.warnings);
  await report("error", output.errors.map(withAdvice));
  if (output.errors.length > 0) throw new BuildError(`${project.main} could not be bundled`);

  const table = lineTable(output);
  const code = withoutToolchain(output.code).replace(LINES_PLACEHOLDER, () => JSON.stringify(JSON.stringify(pack(table))));
  return { code, table, callsTools: callsTools(output) };
}
