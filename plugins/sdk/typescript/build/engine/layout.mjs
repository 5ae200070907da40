/** Where the component model's canonical ABI puts each value, and where the engine's memory has room for that. */

/** @typedef {import("./wit.mjs").Type} Type */
/** @typedef {import("./wit.mjs").Func} Func */
/** @typedef {import("./wit.mjs").Field} Field */

/**
 * QuickJS was compiled to have its stack in the first mebibyte. It is given a larger one elsewhere, which frees that
 * for other uses. zlib was compiled to have its data and its stack at the very start.
 */
export const ADDRESSES = {
  params: 0x14000,
  importResult: 0x14100,
  exportResult: 0x14200,
  /** For the glue's own variables. */
  glue: 0x14300,
  extensions: 0x14400,
  /** From here on is the stack that QuickJS starts with. */
  end: 0xf0000,
};

/** QuickJS takes no buffer at the address 0, so the views of the memory start here. */
export const VIEW_START = 8;

const SIZES = { bool: 1, u8: 1, u16: 2, u32: 4, u64: 8, f64: 8, resource: 4, borrow: 4, flags: 1 };

/**
 * @param {number} size
 * @param {number} alignment
 */
export function aligned(size, alignment) {
  return Math.ceil(size / alignment) * alignment;
}

/**
 * No type has more than 256 cases or 8 flags, so each of those takes one byte.
 *
 * @param {Type} type
 * @returns {{ size: number, alignment: number, offsets: number[] }} A variant's one offset is that of its payload.
 */
export function layoutOf(type) {
  if (type.kind === "string" || type.kind === "list") return { size: 8, alignment: 4, offsets: [] };
  if ("fields" in type) {
    const parts = type.fields.map((field) => layoutOf(field.type));
    const alignment = Math.max(1, ...parts.map((part) => part.alignment));
    const offsets = [];
    let end = 0;
    for (const part of parts) {
      offsets.push(aligned(end, part.alignment));
      end = aligned(end, part.alignment) + part.size;
    }
    return { size: aligned(end, alignment), alignment, offsets };
  }
  if ("cases" in type) {
    const payloads = type.cases.flatMap((one) => (one.type ? [layoutOf(one.type)] : []));
    const alignment = Math.max(1, ...payloads.map((payload) => payload.alignment));
    const size = alignment + Math.max(0, ...payloads.map((payload) => payload.size));
    return { size: aligned(size, alignment), alignment, offsets: [alignment] };
  }
  return { size: SIZES[type.kind], alignment: SIZES[type.kind], offsets: [] };
}

/** @typedef {{ core: "i32" | "i64" | "f64", size: number, offset: number }} Slot One core value, and its place in memory. */

/**
 * The core values that stand for a value. Of a variant it gives those of the longest case, which serves for each
 * parameter in the SDK's world: `haveOneShape` says so.
 *
 * @param {Type} type
 * @param {number} offset
 * @returns {Slot[]}
 */
export function slotsOf(type, offset) {
  const { size, offsets } = layoutOf(type);
  if (type.kind === "string" || type.kind === "list") return [0, 4].map((part) => ({ core: "i32", size: 4, offset: offset + part }));
  if ("fields" in type) return type.fields.flatMap((field, index) => slotsOf(field.type, offset + Number(offsets[index])));
  if ("cases" in type) {
    const payloads = type.cases.map((one) => (one.type ? slotsOf(one.type, offset + Number(offsets[0])) : []));
    return [{ core: "i32", size: 1, offset }, ...payloads.reduce((longest, slots) => (slots.length > longest.length ? slots : longest))];
  }
  return [{ core: type.kind === "f64" ? "f64" : size === 8 ? "i64" : "i32", size, offset }];
}

/**
 * Whether within each variant all the cases with a payload lay it out alike.
 *
 * @param {Type} type
 * @returns {boolean}
 */
export function haveOneShape(type) {
  if ("fields" in type) return type.fields.every((field) => haveOneShape(field.type));
  if (!("cases" in type)) return true;
  const payloads = type.cases.flatMap((one) => (one.type ? [one.type] : []));
  return new Set(payloads.map((payload) => JSON.stringify(slotsOf(payload, 0)))).size <= 1 && payloads.every(haveOneShape);
}

/**
 * @param {Func} func
 * @returns {Type & { fields: Field[] }}
 */
export function paramsOf(func) {
  return { kind: "tuple", fields: func.params };
}

/**
 * @typedef {object} Crossing A function of the world. The glue and the bindings know it by its place in a list of these.
 * @property {string} module
 * @property {string} name What the component's encoder calls it.
 * @property {Func} func
 * @property {import("./wit.mjs").Resource} [owner]
 */

/**
 * @param {import("./wit.mjs").Interface[]} interfaces
 * @returns {Crossing[]}
 */
export function crossingsOf(interfaces) {
  return interfaces.flatMap(({ id: module, functions, resources }) => [
    ...functions.map((func) => ({ module, name: func.name, func })),
    ...resources.flatMap((owner) => {
      /** @type {Func} */
      const drop = { name: "drop", form: "method", params: [{ name: "self", type: owner }] };
      const nameOf = (/** @type {Func} */ { form, name }) => `[${form}]${owner.name}${name && `.${name}`}`;
      const own = owner.functions.map((func) => ({ module, name: nameOf(func), func, owner }));
      return [{ module, name: `[resource-drop]${owner.name}`, func: drop, owner }, ...own];
    }),
  ]);
}
