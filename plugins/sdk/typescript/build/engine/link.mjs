/**
 * Links the engine: QuickJS, its extensions, zlib and the glue become one module, whose only imports are the world's.
 *
 * The extensions are shared libraries. Each is given a fixed place in QuickJS's memory and table, as a loader would
 * do at run time, and Binaryen then merges them all.
 */

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { glue } from "./glue.mjs";
import { ADDRESSES, aligned } from "./layout.mjs";
import { PAGE, SECTIONS, assemble, customSection, split, withMemory } from "./sections.mjs";
import { inToolchain, loadBinaryen, wasmTools } from "./tools.mjs";
import { witSources } from "./wit.mjs";
import { BUILD_EXPORTS, EXTENSIONS, isOfWorld } from "./exports.mjs";

/** @typedef {import("binaryen").default.Module} Module */

const binaryen = await loadBinaryen();

/** The names under which the extensions import QuickJS and WASI preview 1. The glue has the second. */
const QUICKJS = "env";
const PREVIEW_1 = "wasi_snapshot_preview1";

const FEATURES = ["mutable-globals", "sign-ext", "nontrapping-float-to-int", "bulk-memory", "bulk-memory-opt", "multivalue", "reference-types", "simd", "extended-const"];

/** @param {Buffer} bytes */
function read(bytes) {
  const { Features } = binaryen;
  const older = Features.MutableGlobals | Features.SignExt | Features.NontrappingFPToInt | Features.BulkMemory | Features.BulkMemoryOpt;
  const module = binaryen.readBinary(bytes);
  module.setFeatures(older | Features.Multivalue | Features.ReferenceTypes | Features.SIMD128 | Features.ExtendedConst);
  return module;
}

/** @param {Module} module */
function functionsOf(module) {
  return Array.from({ length: module.getNumFunctions() }, (_, index) => binaryen.getFunctionInfo(module.getFunctionByIndex(index)));
}

/** @param {Module} module */
function globalsOf(module) {
  return Array.from({ length: module.getNumGlobals() }, (_, index) => binaryen.getGlobalInfo(module.getGlobalByIndex(index)));
}

/**
 * @param {Module} module
 * @returns {Map<string, string>} The inner name of each export.
 */
function exportsOf(module) {
  const all = Array.from({ length: module.getNumExports() }, (_, index) => binaryen.getExportInfo(module.getExportByIndex(index)));
  return new Map(all.map(({ name, value }) => [name, value]));
}

/**
 * @param {Module} module
 * @param {(name: string) => boolean} isKept
 */
function keepExports(module, isKept) {
  for (const name of exportsOf(module).keys()) if (!isKept(name)) module.removeExport(name);
}

/**
 * Gives an imported function a body, which calls `target` or else traps.
 *
 * @param {Module} module
 * @param {ReturnType<typeof functionsOf>[number]} func
 * @param {string | undefined} target
 */
function define(module, { name, params, results }, target) {
  const args = binaryen.expandType(params).map((type, index) => module.local.get(index, type));
  module.removeFunction(name);
  module.addFunction(name, params, results, [], target ? module.call(target, args, results) : module.unreachable());
}

/** Its hooks for a host in JavaScript are never installed, and it has no files. The one that it calls gives the time zone, UTC. */
function prepareQuickjs() {
  const module = read(readFileSync(inToolchain("quickjs-wasi/quickjs.wasm")));
  for (const func of functionsOf(module).filter(({ base }) => /^(host|fd)_/.test(base ?? ""))) {
    const badDescriptor = 8;
    const answer = func.base === "host_get_timezone_offset" ? 0 : badDescriptor;
    module.removeFunction(func.name);
    module.addFunction(func.name, func.params, func.results, [], func.results === binaryen.none ? module.nop() : module.i32.const(answer));
  }
  return module;
}

/**
 * @param {string} name
 * @param {Map<string, string>} ofQuickjs Its exports.
 * @param {{ memory: number, table: number }} free The first places that are not taken. They are moved on.
 */
function prepareExtension(name, ofQuickjs, free) {
  const bytes = readFileSync(inToolchain(`quickjs-wasi/extensions/${name}/${name}.so`));
  // The first subsection has the size and the alignment of its memory, and the size of its table.
  const needs = customSection(bytes, "dylink.0");
  const [, , memorySize = 0, alignment = 0, tableSize = 0] = Array.from({ length: 5 }, () => needs.number());
  const memoryBase = aligned(free.memory, 2 ** alignment);
  const tableBase = free.table;
  free.memory = memoryBase + memorySize;
  free.table += tableSize;

  const module = read(bytes);
  const own = exportsOf(module);
  // What neither it nor QuickJS has is on paths that it never takes.
  for (const func of functionsOf(module)) {
    if (func.module === QUICKJS && !ofQuickjs.has(func.base ?? "")) define(module, func, own.get(func.base ?? ""));
  }
  for (const global of globalsOf(module).filter(({ base }) => base && base !== "__stack_pointer")) {
    const base = String(global.base);
    let value = { __memory_base: memoryBase, __table_base: tableBase }[base] ?? 0;
    if (global.module === "GOT.mem") {
      value = aligned(free.memory, 8);
      free.memory = value + 8;
    } else if (global.module === "GOT.func" && base === "memset") {
      value = free.table++;
      module.addFunctionImport(base, QUICKJS, base, binaryen.createType([binaryen.i32, binaryen.i32, binaryen.i32]), binaryen.i32);
      module.addActiveElementSegment(binaryen.getTableInfo(module.getTableByIndex(0)).name, base, [base], module.i32.const(value));
    }
    module.removeGlobal(global.name);
    module.addGlobal(global.name, binaryen.i32, global.mutable, module.i32.const(value));
  }
  keepExports(module, () => false);
  module.addFunctionExport(String(own.get("__wasm_apply_data_relocs")), `${name}.relocate`);
  module.addFunctionExport(String(own.get(`qjs_ext_${name.replace("-", "_")}_init`)), `${name}.start`);
  // The places of its data and its functions must be constants.
  module.runPasses(["simplify-globals"]);
  return module;
}

/** It keeps its own table, but takes QuickJS's memory and allocator. */
function prepareZlib() {
  const module = read(withMemory(readFileSync(inToolchain("zlib-streams/dist/zlib-streams.wasm")), { size: 2 * PAGE }));
  const own = exportsOf(module);
  for (const name of ["malloc", "free"]) {
    const { params, results } = binaryen.getFunctionInfo(module.getFunction(String(own.get(name))));
    module.removeFunction(String(own.get(name)));
    module.addFunctionImport(String(own.get(name)), QUICKJS, name, params, results);
  }
  module.addMemoryImport(String(own.get("memory")), QUICKJS, "memory");
  keepExports(module, (name) => /^(in|de)flate_/.test(name));
  return module;
}

/**
 * @param {[name: string, bytes: Uint8Array][]} modules
 * @param {string} folder
 */
function merge(modules, folder) {
  for (const [name, bytes] of modules) writeFileSync(join(folder, `${name}.wasm`), bytes);
  const args = [...modules.flatMap(([name]) => [`${name}.wasm`, name]), ...FEATURES.map((feature) => `--enable-${feature}`), "-o", "merged"];
  execFileSync(process.execPath, [inToolchain("binaryen/bin/wasm-merge"), ...args], { cwd: folder, stdio: ["ignore", 2, 2] });
  return read(readFileSync(join(folder, "merged")));
}

/**
 * Binaryen warns of the names of labels.
 *
 * @param {Uint8Array} module
 */
function withoutNames(module) {
  return assemble(split(Buffer.from(module)).filter(({ id }) => id !== SECTIONS.custom));
}

/** The packages in one text, with those that the world uses nested in its own. */
function witText() {
  const packages = witSources().map((files) => files.map((text) => /^package (.*);$([^]*)/m.exec(text) ?? []));
  const [[, world, body] = []] = packages.pop() ?? [];
  const nested = packages.map((files) => `package ${files[0]?.[1]} {${files.map((file) => file[2]).join("")}}`);
  return [`package ${world};`, body, ...nested].join("\n");
}

/** @returns {Promise<Uint8Array>} A core module with the world's types in a custom section. */
export async function link() {
  const { parse, componentEmbed } = await wasmTools();
  const quickjs = prepareQuickjs();
  const table = quickjs.getTableByIndex(0);
  const free = { memory: ADDRESSES.extensions, table: binaryen.getTableInfo(table).initial };
  const extensions = EXTENSIONS.map((name) => /** @type {const} */ ([name, prepareExtension(name, exportsOf(quickjs), free)]));
  if (free.memory > ADDRESSES.end) throw new Error("there is no room for the extensions' data");
  const { text, tableEnd } = glue(free.table);
  Reflect.get(binaryen, "Table").setInitial(table, tableEnd);

  const modules = [/** @type {const} */ ([QUICKJS, quickjs]), ...extensions, /** @type {const} */ (["zlib", prepareZlib()])];
  const folder = mkdtempSync(join(tmpdir(), "toolbay-"));
  try {
    /** @type {[string, Uint8Array][]} */
    const emitted = modules.map(([name, module]) => [name, module.emitBinary()]);
    const engine = merge([...emitted, [PREVIEW_1, withoutNames(await parse(text))]], folder);
    keepExports(engine, (name) => isOfWorld(name) || BUILD_EXPORTS.includes(name));
    engine.runPasses(["simplify-globals", "remove-unused-module-elements"]);
    // A snapshot reads them in this order.
    for (const [index, { name }] of globalsOf(engine).entries()) engine.addGlobalExport(name, `global.${index}`);
    return await componentEmbed({ binary: engine.emitBinary(), witSource: witText(), world: "plugin" });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
