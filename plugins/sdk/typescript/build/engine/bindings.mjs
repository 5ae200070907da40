/**
 * The JavaScript modules that stand for the world's interfaces. A call stores its parameters in memory and has the
 * glue pass them on. An import that returns a `result` gives its value, or throws an error that has a `payload`.
 */

import { join } from "node:path";
import { SDK } from "../project.mjs";
import { ADDRESSES, crossingsOf, layoutOf, paramsOf } from "./layout.mjs";
import { Place, Values, camelCase, classOf } from "./values.mjs";
import { readWorld } from "./wit.mjs";

/** @typedef {import("./layout.mjs").Crossing} Crossing */
/** @typedef {import("./wit.mjs").Func} Func */

/** Has all the code. The module of an interface only exports its part under the plain names. */
const WHOLE = "toolbay:bindings";

const FROM_MEMORY = [
  ...["u8", "u16", "u32", "i32", "u64", "f64", "takeText", "takeBytes", "takeList", "putText", "putBytes", "putList"],
  ...["Resource", "adopt", "surrender", "handleOf", "callImport", "failure", "unknownCase"],
];

/**
 * @param {Values} values
 * @param {Func} func
 */
function returning(values, { form, result }) {
  const place = new Place(ADDRESSES.importResult);
  if (!result) return "";
  if (form === "constructor") return `this.handle = ${place.in("i32", 4)};`;
  if (result.kind !== "result") return `return ${values.load(result, place)};`;
  const [ok, err] = result.cases.map(({ type }) => (type ? values.load(type, place.plus(layoutOf(result).offsets[0])) : ""));
  return `if (${place.in("u8", 1)} === 1) throw failure(${err}); return ${ok};`;
}

/**
 * @param {Values} values
 * @param {Func} func
 * @param {number} index
 * @returns {string} Its parameters and its body.
 */
function importing(values, func, index) {
  const { offsets } = layoutOf(paramsOf(func));
  const names = func.params.map((_, place) => (func.form === "method" && place === 0 ? "this" : `p${place}`));
  const stores = func.params.map(({ type }, place) => values.store(type, new Place(ADDRESSES.params).plus(offsets[place]), String(names[place])));
  const start = func.form === "constructor" ? "super();" : "";
  return `(${names.filter((name) => name !== "this").join(", ")}) { ${start} ${stores.join(" ")} callImport(${index}); ${returning(values, func)} }`;
}

/**
 * @param {Values} values
 * @param {Crossing} crossing
 */
function exporting(values, { module, func }) {
  const { offsets } = layoutOf(paramsOf(func));
  const args = func.params.map(({ type }, place) => values.load(type, new Place(ADDRESSES.params).plus(offsets[place])));
  const owner = camelCase(module.replace(/.*\/|@.*/g, ""));
  const store = func.result ? values.store(func.result, new Place(ADDRESSES.exportResult), "result") : "";
  return `() => { const result = settle(served.${owner}.${camelCase(func.name)}(${args.join(", ")})); ${store} }`;
}

/** @returns {Map<string, string>} The source of each module. */
function generate() {
  const world = readWorld();
  const values = new Values();
  const imports = crossingsOf(world.imports);
  const code = [];
  const modules = new Map();
  for (const { id, resources } of world.imports) {
    const own = [...imports.entries()].filter(([, { module }]) => module === id);
    const exported = resources.map(classOf);
    for (const [index, { func }] of own.filter(([, { owner }]) => !owner)) {
      code.push(`export function import${index}${importing(values, func, index)}`);
      exported.push(`import${index} as ${camelCase(func.name)}`);
    }
    for (const resource of resources) {
      const members = own.filter(([, { owner }]) => owner === resource).map(([index, { func }]) => {
        const name = func.form === "constructor" ? func.form : camelCase(func.name);
        return `${func.form === "static" ? "static " : ""}${name}${importing(values, func, index)}`;
      });
      code.push(`export class ${classOf(resource)} extends Resource { ${members.join("\n")} }`);
    }
    modules.set(id, `export { ${exported.join(", ")} } from "${WHOLE}";`);
  }
  const exports = crossingsOf(world.exports).map((crossing) => exporting(values, crossing));
  code.push(`export function exportsOf(served, settle) { return [${exports.join(",\n")}]; }`);
  return modules.set(WHOLE, [`import { ${FROM_MEMORY.join(", ")} } from "./memory.ts";`, ...code, ...values.helpers].join("\n"));
}

/** @type {Map<string, string> | undefined} */
let modules;

/** @returns {import("esbuild").Plugin} */
export function bindings() {
  return {
    name: "bindings",
    setup(build) {
      const all = (modules ??= generate());
      build.onResolve({ filter: /^(toolbay|wasi):/ }, ({ path }) => (all.has(path) ? { path, namespace: "world" } : undefined));
      build.onLoad({ filter: /./, namespace: "world" }, ({ path }) => ({ contents: all.get(path), resolveDir: join(SDK, "src/engine") }));
    },
  };
}
