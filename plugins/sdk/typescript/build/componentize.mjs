/** Runs a plugin's top level in the engine, to learn its definitions or to keep the result as a component. */

import { rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Instance, Thrown } from "./engine/instance.mjs";
import { toComponent } from "./engine/snapshot.mjs";
import { BuildError } from "./progress.mjs";
import { SDK } from "./project.mjs";

/** @typedef {import("./bundle.mjs").Bundle} Bundle */

const IN_BUNDLE = /bundle\.js:(\d+):\d+/g;

/**
 * Gives a stack the author's files and lines.
 *
 * @param {string} text
 * @param {Bundle["table"]} table
 */
function readable(text, { files, lines }) {
  return text.replace(IN_BUNDLE, (place, line) => {
    const origin = lines[Number(line) - 1];
    return origin ? `${files[origin[0]]}:${origin[1]}` : place;
  });
}

/**
 * The innermost place in the author's own files that a stack names.
 *
 * @param {string} stack
 * @param {Bundle["table"]} table
 */
function placeOf(stack, { files, lines }) {
  for (const [, line] of stack.matchAll(IN_BUNDLE)) {
    const origin = lines[Number(line) - 1];
    const file = origin && files[origin[0]];
    if (file && !file.includes("node_modules/") && !resolve(file).startsWith(SDK)) return `${file}:${origin[1]}`;
  }
  return undefined;
}

/**
 * @param {Buffer} engine
 * @param {Bundle} bundle
 */
function start(engine, { code, table }) {
  const instance = new Instance(engine);
  try {
    instance.runModule(code, "bundle.js");
    return instance;
  } catch (error) {
    if (!(error instanceof Thrown)) throw error;
    process.stderr.write(readable(instance.printed(), table));
    const place = placeOf(error.message, table);
    // The SDK's verdict on a definition needs no traceback.
    const said = /^DefinitionError: (.*)/.exec(error.message)?.[1] ?? readable(error.message, table);
    throw new BuildError(place ? `${place}: ${said}` : said);
  }
}

/** @param {import("../src/wit.ts").Manifest} manifest */
function descriptionOf({ offer, options, requests, extra }) {
  return {
    tools: offer.tools.map(({ name, inputSchema, outputSchema }) => ({
      name,
      inputSchema: JSON.parse(inputSchema),
      outputSchema: outputSchema && JSON.parse(outputSchema),
    })),
    resources: offer.resources.map(({ uri, name }) => ({ uri, name })),
    templates: offer.templates.map(({ uriTemplate, name }) => ({ uriTemplate, name })),
    prompts: offer.prompts.map(({ name }) => ({ name })),
    options: options.map(({ name, description, defaultValue, required }) => ({
      name,
      description,
      default: defaultValue ?? null,
      required: Boolean(required),
    })),
    requests: [...requests.map(({ access, reason }) => ({ [access.tag]: access.val, reason })), ...(JSON.parse(extra ?? "{}").requests ?? [])],
  };
}

/**
 * The quick check. It writes what the plugin defines, for the host to check by its own rules.
 *
 * @param {Buffer} engine
 * @param {Bundle} bundle
 * @param {string} out
 */
export function describe(engine, bundle, out) {
  rmSync(out, { force: true });
  writeFileSync(out, JSON.stringify(descriptionOf(start(engine, bundle).ask("manifest"))));
}

/**
 * @param {Buffer} engine
 * @param {Bundle} bundle
 * @param {string} out
 */
export async function componentize(engine, bundle, out) {
  const instance = start(engine, bundle);
  process.stderr.write(readable(instance.printed(), bundle.table));
  writeFileSync(out, await toComponent(instance, { callsTools: bundle.callsTools }));
}
