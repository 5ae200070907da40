/** The text of the module that joins QuickJS to the world. It moves each parameter and result between memory and the stack. */

import { readFileSync } from "node:fs";
import { ADDRESSES, crossingsOf, haveOneShape, layoutOf, paramsOf, slotsOf } from "./layout.mjs";
import { readWorld } from "./wit.mjs";

/** @typedef {import("./layout.mjs").Slot} Slot */
/** @typedef {import("./layout.mjs").Crossing} Crossing */

/** What glue.wat calls of QuickJS. */
const FROM_QUICKJS = {
  JS_Call: "(param i32 i64 i64 i32 i32) (result i64)",
  JS_DupValue: "(param i32 i64) (result i64)",
  JS_ExecutePendingJob: "(param i32 i32) (result i32)",
  JS_FreeCString: "(param i32 i32)",
  JS_FreeValue: "(param i32 i64)",
  JS_GetException: "(param i32) (result i64)",
  JS_IsProxy: "(param i64) (result i32)",
  JS_NewStringLen: "(param i32 i32 i32) (result i64)",
  JS_PromiseResult: "(param i32 i64) (result i64)",
  JS_SetHostPromiseRejectionTracker: "(param i32 i32 i32)",
  JS_ToCStringLen2: "(param i32 i32 i64 i32) (result i32)",
  JS_ToInt32: "(param i32 i32 i64) (result i32)",
  free: "(param i32)",
  qjs_get_context_ptr: "(result i32)",
  qjs_get_runtime_ptr: "(result i32)",
  realloc: "(param i32 i32) (result i32)",
};

/** The addresses of glue.wat's variables, from `ADDRESSES.glue`. */
const VARIABLES = { scratch: 0, on_export: 16, export_argument: 24, on_rejection: 32, rejection_arguments: 40 };

/** What JavaScript can call, with the number of its parameters. These are written out in glue.wat. */
const WRITTEN = { takeText: 1, lendText: 2, freeText: 1, callImport: 1, runJobs: 0, isProxy: 1, resultOf: 1, onExport: 1, onRejection: 1 };

/** These take and return integers, and are passed on to a module. */
const PASSED_ON = {
  env: { malloc: 1, free: 1 },
  zlib: {
    ...{ deflate_new: 0, deflate_init: 2, deflate_init_raw: 2, deflate_init_gzip: 2, deflate_process: 6, deflate_end: 1 },
    ...{ inflate_init: 1, inflate_init_raw: 1, inflate_init_gzip: 1, inflate_process: 6, inflate_end: 1, inflate_last_consumed: 1 },
  },
};

/** @type {[name: string, count: number][]} In the order of their places in the table. */
export const NATIVES = [WRITTEN, ...Object.values(PASSED_ON)].flatMap((natives) => Object.entries(natives));

const MOST_FLAT_PARAMS = 16;
/** What `ADDRESSES` leaves for the parameters, and for each result. */
const AREA_SIZE = 256;

/** @param {Slot} slot */
function load({ core, size, offset }) {
  return `(${core}.load${size < 4 ? `${size * 8}_u` : ""} (i32.const ${offset}))`;
}

/**
 * @param {Slot} slot
 * @param {string} value
 */
function store({ core, size, offset }, value) {
  return `(${core}.store${size < 4 ? size * 8 : ""} (i32.const ${offset}) ${value})`;
}

/**
 * @param {Crossing} crossing
 * @param {number} resultAt
 */
function slotsOfCall({ name, func }, resultAt) {
  const params = slotsOf(paramsOf(func), ADDRESSES.params);
  const fits = [paramsOf(func), func.result].every((type) => !type || layoutOf(type).size <= AREA_SIZE);
  if (!fits || params.length > MOST_FLAT_PARAMS || !haveOneShape(paramsOf(func))) throw new Error(`the glue cannot pass the values of ${name}`);
  return { params, results: func.result ? slotsOf(func.result, resultAt) : [] };
}

/**
 * @param {Crossing} crossing
 * @param {number} index
 * @returns {[declaration: string, definition: string]}
 */
function importing(crossing, index) {
  const { params, results } = slotsOfCall(crossing, ADDRESSES.importResult);
  const only = results.length === 1 ? results[0] : undefined;
  // A result of several values is written to where a last parameter points.
  const pointer = results.length > 1 ? [`(i32.const ${ADDRESSES.importResult})`] : [];
  const signature = `(param ${[...params.map(({ core }) => core), ...pointer.map(() => "i32")].join(" ")}) (result ${only?.core ?? ""})`;
  const call = `(call $import${index} ${[...params.map(load), ...pointer].join(" ")})`;
  return [`(import "${crossing.module}" "${crossing.name}" (func $import${index} ${signature}))`, `(func $pass${index} ${only ? store(only, call) : call})`];
}

/**
 * Each export's result has several values, and so is returned by its address.
 *
 * @param {Crossing} crossing
 * @param {number} index
 */
function exporting(crossing, index) {
  const { params } = slotsOfCall(crossing, ADDRESSES.exportResult);
  return `(func (export "${crossing.module}#${crossing.name}") (param ${params.map(({ core }) => core).join(" ")}) (result i32)
    ${params.map((slot, place) => store(slot, `(local.get ${place})`)).join(" ")}
    (call $serve (i32.const ${index}))
    (i32.const ${ADDRESSES.exportResult}))`;
}

/**
 * @param {string} module
 * @param {string} name
 * @param {number} count
 * @returns {[declaration: string, definition: string]}
 */
function passingOn(module, name, count) {
  const hasResult = name !== "free";
  const args = Array.from({ length: count }, (_, index) => `(call $integer (local.get 0) (local.get 3) (i32.const ${index}))`);
  const call = `(call $${module}.${name} ${args.join(" ")})`;
  return [
    `(import "${module}" "${name}" (func $${module}.${name} (param${" i32".repeat(count)}) (result ${hasResult ? "i32" : ""})))`,
    `(func $native.${name} (type $native) ${hasResult ? `(i64.extend_i32_u ${call})` : `${call} (global.get $undefined)`})`,
  ];
}

/**
 * @param {number} tableStart Where its functions go in QuickJS's table, `NATIVES` first.
 * @returns {{ text: string, tableEnd: number }}
 */
export function glue(tableStart) {
  const world = readWorld();
  const imports = crossingsOf(world.imports);
  const imported = (/** @type {string} */ module, /** @type {string} */ name) =>
    `$import${imports.findIndex((crossing) => crossing.module.startsWith(module) && crossing.name === name)}`;
  const passed = Object.entries(PASSED_ON).flatMap(([module, natives]) => Object.entries(natives).map((native) => passingOn(module, ...native)));
  const parts = [...imports.map(importing), ...passed];
  const natives = NATIVES.map(([name]) => (name in WRITTEN ? `$${name}` : `$native.${name}`));
  const table = [...natives, "$track_rejection", ...imports.map((_, index) => `$pass${index}`)];
  const constants = {
    ...Object.fromEntries(Object.entries(VARIABLES).map(([name, offset]) => [name, ADDRESSES.glue + offset])),
    tracker: tableStart + natives.length,
    first_import: tableStart + natives.length + 1,
  };
  const text = `(module
    (type $native (func (param i32 i64 i32 i32) (result i64)))
    (import "env" "memory" (memory 1))
    (import "env" "__indirect_function_table" (table 1 funcref))
    ${Object.entries(FROM_QUICKJS).map(([name, signature]) => `(import "env" "${name}" (func $${name} ${signature}))`).join("\n")}
    ${parts.map(([declaration]) => declaration).join("\n")}
    ${Object.entries(constants).map(([name, value]) => `(global $${name} i32 (i32.const ${value}))`).join("\n")}
    (global (export "firstNative") i32 (i32.const ${tableStart}))
    (elem (i32.const ${tableStart}) ${table.join(" ")})
    (func $wall_clock (param i32) (call ${imported("wasi:clocks/wall-clock", "now")} (local.get 0)))
    (func $random_bytes (param i64 i32) (call ${imported("wasi:random/random", "get-random-bytes")} (local.get 0) (local.get 1)))
    ${parts.map(([, definition]) => definition).join("\n")}
    ${crossingsOf(world.exports).map(exporting).join("\n")}
    ${readFileSync(new URL("glue.wat", import.meta.url), "utf8")})`;
  return { text, tableEnd: tableStart + table.length };
}
