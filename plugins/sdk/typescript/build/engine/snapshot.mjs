/** Makes a component that starts where an instance of the engine stands. */

import { isOfWorld } from "./exports.mjs";
import { withoutInterface } from "./imports.mjs";
import { MOST_MEMORY } from "./instance.mjs";
import { OPCODES, Reader, SECTIONS, assemble, constant, sized, split, vector, withMemory } from "./sections.mjs";
import { wasmTools } from "./tools.mjs";

const CALLS = "toolbay:calls/calls@1.0.0";

/** A run of zeros is left out of the file if it fills a block. */
const BLOCK = 4096;
const ZEROS = Buffer.alloc(BLOCK);

/** @param {Buffer} memory */
function dataSection(memory) {
  const segments = [];
  let start = 0;
  for (let end = 0; end <= memory.length; end += BLOCK) {
    if (end < memory.length && !memory.subarray(end, end + BLOCK).equals(ZEROS)) continue;
    if (end > start) segments.push(Buffer.concat([Buffer.from([0]), constant(start), sized(memory.subarray(start, end))]));
    start = end + BLOCK;
  }
  return vector(segments);
}

/**
 * Every global of the engine is an `i32` that starts as a constant.
 *
 * @param {Buffer} body
 * @param {WebAssembly.Exports} exports
 */
function globalSection(body, exports) {
  const reader = new Reader(body);
  const globals = reader.vector((index) => {
    const type = Buffer.from([reader.byte(), reader.byte()]);
    const isConstant = reader.byte() === OPCODES.i32Const && reader.number() >= 0 && reader.byte() === OPCODES.end;
    if (!isConstant) throw new Error("a global of the engine cannot be kept in a snapshot");
    return Buffer.concat([type, constant(/** @type {WebAssembly.Global} */ (exports[`global.${index}`]).value)]);
  });
  return vector(globals);
}

/** @param {Buffer} body */
function exportSection(body) {
  const reader = new Reader(body);
  const kept = reader.vector(() => {
    const start = reader.at;
    const name = reader.sized().toString();
    reader.byte();
    reader.number();
    return isOfWorld(name) ? [body.subarray(start, reader.at)] : [];
  });
  return vector(kept.flat());
}

/**
 * @param {import("./instance.mjs").Instance} instance
 * @param {{ callsTools?: boolean }} options A component that calls no tools also runs on a host from before `toolbay:calls`.
 */
export async function toComponent(instance, { callsTools = false } = {}) {
  instance.finish();
  const sections = split(withMemory(instance.engine, { size: instance.bytes.length, most: MOST_MEMORY })).flatMap(({ id, body }) => {
    if (id === SECTIONS.start || id === SECTIONS.dataCount) return [];
    if (id === SECTIONS.global) return { id, body: globalSection(body, instance.exports) };
    if (id === SECTIONS.export) return { id, body: exportSection(body) };
    return { id, body: id === SECTIONS.data ? dataSection(instance.bytes) : body };
  });
  return (await wasmTools()).componentNew(assemble(callsTools ? sections : withoutInterface(sections, CALLS)), []);
}
