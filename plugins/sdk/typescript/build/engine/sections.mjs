/** WebAssembly's binary format, as far as a snapshot and the linker need it. */

export const SECTIONS = { custom: 0, import: 2, function: 3, memory: 5, global: 6, export: 7, start: 8, code: 10, data: 11, dataCount: 12 };
export const OPCODES = { unreachable: 0, end: 0x0b, i32Const: 0x41 };
export const PAGE = 1 << 16;

const HEADER = Buffer.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);

/** @typedef {{ id: number, body: Buffer }} Section */

export class Reader {
  at = 0;

  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  byte() {
    return this.bytes.readUInt8(this.at++);
  }

  /** An unsigned LEB128. It also steps over a signed one. */
  number() {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
  }

  /** Bytes that come after their number. */
  sized() {
    const size = this.number();
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }

  /**
   * @template T
   * @param {(index: number) => T} item
   */
  vector(item) {
    return Array.from({ length: this.number() }, (_, index) => item(index));
  }
}

/** @param {number} value */
export function unsigned(value) {
  const bytes = [];
  for (; value >= 0x80; value >>>= 7) bytes.push((value & 0x7f) | 0x80);
  return Buffer.from([...bytes, value]);
}

/**
 * The expression for an `i32`.
 *
 * @param {number} value
 */
export function constant(value) {
  const bytes = [];
  for (; value < -0x40 || value >= 0x40; value >>= 7) bytes.push((value & 0x7f) | 0x80);
  return Buffer.from([OPCODES.i32Const, ...bytes, value & 0x7f, OPCODES.end]);
}

/** @param {Uint8Array} bytes */
export function sized(bytes) {
  return Buffer.concat([unsigned(bytes.length), bytes]);
}

/** @param {Uint8Array[]} items */
export function vector(items) {
  return Buffer.concat([unsigned(items.length), ...items]);
}

/**
 * @param {Buffer} module
 * @returns {Section[]}
 */
export function split(module) {
  const reader = new Reader(module.subarray(HEADER.length));
  const sections = [];
  while (reader.at < reader.bytes.length) sections.push({ id: reader.byte(), body: reader.sized() });
  return sections;
}

/** @param {Section[]} sections */
export function assemble(sections) {
  return Buffer.concat([HEADER, ...sections.flatMap(({ id, body }) => [Buffer.from([id]), unsigned(body.length), body])]);
}

/**
 * @param {Buffer} module
 * @param {string} name
 * @returns {Reader} It stands after the name.
 */
export function customSection(module, name) {
  const readers = split(module).filter(({ id }) => id === SECTIONS.custom).map(({ body }) => new Reader(body));
  const found = readers.find((reader) => reader.sized().toString() === name);
  if (!found) throw new Error(`a module has no section ${name}`);
  return found;
}

/**
 * Gives a module's one memory other limits.
 *
 * @param {Buffer} module
 * @param {{ size?: number, most?: number }} limits In bytes. Without `size` it starts as large as before.
 */
export function withMemory(module, { size, most }) {
  const sections = split(module).map(({ id, body }) => {
    if (id !== SECTIONS.memory) return { id, body };
    // The number of memories and the flags come before the first size.
    const pages = size === undefined ? new Reader(body.subarray(2)).number() : size / PAGE;
    const limits = most === undefined ? [0, pages] : [1, pages, Math.max(pages, Math.floor(most / PAGE))];
    return { id, body: vector([Buffer.concat(limits.map(unsigned))]) };
  });
  return assemble(sections);
}
