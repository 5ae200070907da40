/**
 * Loaded into jco's process, to replace a slow function in the bindings that it generates. The lock
 * file pins what is changed here.
 *
 * Those bindings measure each outgoing string in a loop over its characters, which in the
 * interpreter takes a quarter of a second for a megabyte. Reserving the most that a string can need
 * leaves all the work to the native encoder.
 */

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { COMPILER } from "./project.mjs";

const SPLICER = "node_modules/@bytecodealliance/componentize-js/lib/spidermonkey-embedding-splicer.js";
const SLOW = "function _utf8AllocateAndEncode(";
const FAST = `${SLOW}text, allocate, memory) {
  if (typeof text !== "string") throw new TypeError("expected a string, not " + typeof text);
  if (text === "") return { ptr: 1, len: 0 };
  const room = text.length * 3;
  const ptr = allocate(0, 0, 1, room);
  return { ptr, len: TEXT_ENCODER_UTF8.encodeInto(text, new Uint8Array(memory.buffer, ptr, room)).written };
}`;

/** @type {{ splicer: { spliceBindings(...args: unknown[]): { jsBindings: string } } }} */
const { splicer } = await import(pathToFileURL(join(COMPILER, SPLICER)).href);
const { spliceBindings } = splicer;

splicer.spliceBindings = (/** @type {unknown[]} */ ...args) => {
  const spliced = spliceBindings(...args);
  if (!spliced.jsBindings.includes(SLOW)) throw new Error(`jco's bindings have no "${SLOW}"`);
  return { ...spliced, jsBindings: spliced.jsBindings.replace(SLOW, `${FAST}\nfunction replaced(`) };
};
