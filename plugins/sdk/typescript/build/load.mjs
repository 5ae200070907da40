/**
 * The quick check's child process. It runs the top level of the bundle on its standard input, and
 * prints `{ description }` or `{ thrown }`.
 */

import process from "node:process";
import { text } from "node:stream/consumers";
import { SourceTextModule, SyntheticModule } from "node:vm";

/** What Node.js has and the engine lacks. A bundle imports none of Node's modules, so it is left with no network. */
const FOREIGN_GLOBALS = ["process", "Buffer", "global", "WebSocket", "EventSource", "WebAssembly", "Intl", "navigator", "setImmediate"];

/**
 * Node.js 20 crashes if it collects a module that has yet to be evaluated.
 *
 * @type {object[]}
 */
const kept = [];

/** @returns {never} */
function unavailable() {
  throw new Error("the host cannot be reached while a module's top level runs");
}

/** It also silences the console, since the real build shows what the top level prints. */
function imitateEngine() {
  // Node.js makes these at their first use, for which it needs its own globals.
  void [Request, Response, Headers, FormData];
  for (const name of FOREIGN_GLOBALS) Reflect.deleteProperty(globalThis, name);
  for (const name of Object.keys(console)) Reflect.set(console, name, () => undefined);
  Object.assign(globalThis, { fetch: unavailable, self: globalThis });
  Error.stackTraceLimit = 50;
}

/**
 * Stands in for any of the host's interfaces.
 *
 * @param {string[]} names
 */
function standIn(names) {
  return new SyntheticModule(names, function () {
    for (const name of names) this.setExport(name, unavailable);
  });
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

/** @param {string} code */
async function describe(code) {
  const imported = [...code.matchAll(/^import\s*\{([^}]*)\}/gm)].flatMap(([, names]) => names?.match(/[\w$]+/g) ?? []);
  const module = new SourceTextModule(code, { identifier: "bundle.js" });
  const host = standIn([...new Set(imported)]);
  kept.push(module, host);
  await module.link(() => host);
  await module.evaluate();
  return descriptionOf(Reflect.get(module.namespace, "manifest").describe());
}

const code = await text(process.stdin);
const { stdout } = process;
imitateEngine();
const outcome = await describe(code).then(
  (description) => ({ description }),
  (error) => ({ thrown: { name: String(error?.name ?? "Uncaught"), message: String(error?.message ?? error), stack: String(error?.stack) } }),
);
stdout.write(JSON.stringify(outcome), () => process.exit(0));
