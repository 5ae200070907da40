/** Takes an interface out of a module's imports, so that its component does not ask the host for it. */

import { OPCODES, Reader, SECTIONS, sized, unsigned, vector } from "./sections.mjs";

/** @typedef {import("./sections.mjs").Section} Section */

const FUNCTION_IMPORT = 0;
const NO_LOCALS = 0;
const TRAPPING_BODY = sized(Buffer.from([NO_LOCALS, OPCODES.unreachable, OPCODES.end]));

/** @param {Buffer} body */
function readImports(body) {
  const reader = new Reader(body);
  return reader.vector(() => {
    const start = reader.at;
    const module = reader.sized().toString();
    reader.sized();
    if (reader.byte() !== FUNCTION_IMPORT) throw new Error("the engine imports something other than a function");
    const type = reader.number();
    return { module, type, bytes: body.subarray(start, reader.at) };
  });
}

/**
 * @param {Buffer} body A vector.
 * @param {Buffer[]} items
 */
function prepended(body, items) {
  const reader = new Reader(body);
  const count = reader.number();
  return Buffer.concat([unsigned(count + items.length), ...items, body.subarray(reader.at)]);
}

/**
 * The interface's functions become the module's own, and trap. Functions are numbered from the imports
 * on, so as long as these are the last imports, every function keeps its number.
 *
 * @param {Section[]} sections
 * @param {string} id
 * @returns {Section[]}
 */
export function withoutInterface(sections, id) {
  const imports = sections.filter((section) => section.id === SECTIONS.import).flatMap(({ body }) => readImports(body));
  const kept = imports.filter(({ module }) => module !== id);
  const removed = imports.slice(kept.length);
  if (removed.some(({ module }) => module !== id)) throw new Error(`the functions of ${id} are not the engine's last imports`);
  return sections.map((section) => {
    switch (section.id) {
      case SECTIONS.import:
        return { ...section, body: vector(kept.map(({ bytes }) => bytes)) };
      case SECTIONS.function:
        return { ...section, body: prepended(section.body, removed.map(({ type }) => unsigned(type))) };
      case SECTIONS.code:
        return { ...section, body: prepended(section.body, removed.map(() => TRAPPING_BODY)) };
      default:
        return section;
    }
  });
}
