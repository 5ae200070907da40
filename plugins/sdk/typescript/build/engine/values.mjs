/**
 * Writes the JavaScript that loads and stores the values of WIT's types. It uses the names of src/engine/memory.ts.
 *
 * | WIT | JavaScript |
 * |---|---|
 * | `u64` | A `bigint` |
 * | `list<u8>` | A `Uint8Array` |
 * | A record, flags | An object whose keys are in camel case |
 * | A variant, a result | `{ tag, val }` |
 * | An enum | The case's name |
 * | An option | The value, or `undefined` |
 * | A resource | An instance of its class, which `Symbol.dispose` drops |
 */

import { VIEW_START, layoutOf } from "./layout.mjs";

/** @typedef {import("./wit.mjs").Type} Type */

const VIEWS = { bool: "u8", u8: "u8", u16: "u16", u32: "u32", u64: "u64", f64: "f64", resource: "i32", borrow: "i32" };

/** @param {string} name */
export function camelCase(name) {
  return name.toLowerCase().replace(/-(.)/g, (_, letter) => letter.toUpperCase());
}

/** @param {import("./wit.mjs").Resource} resource */
export function classOf({ name }) {
  return camelCase(`-${name}`);
}

/** A place in memory: a constant, or an offset from the variable `at`. */
export class Place {
  /**
   * @param {number} offset
   * @param {boolean} [isRelative]
   */
  constructor(offset, isRelative = false) {
    this.offset = offset;
    this.isRelative = isRelative;
  }

  /** @param {number} [more] */
  plus(more = 0) {
    return new Place(this.offset + more, this.isRelative);
  }

  /**
   * @param {string} view
   * @param {number} size Of the view's elements.
   */
  in(view, size) {
    const offset = this.offset - VIEW_START;
    if (!this.isRelative) return `${view}[${offset / size}]`;
    return size === 1 ? `${view}[at + ${offset}]` : `${view}[(at + ${offset}) >> ${Math.log2(size)}]`;
  }

  toString() {
    return this.isRelative ? `at + ${this.offset}` : String(this.offset);
  }
}

const AT = new Place(0, true);

export class Values {
  /** @type {string[]} The functions that the code which has been returned calls. */
  helpers = [];
  /** @type {Map<Type, string>} */
  #loaders = new Map();
  /** @type {Map<Type, string>} */
  #storers = new Map();

  /**
   * @param {Map<Type, string>} known
   * @param {Type} type
   * @param {() => string} body
   */
  #helper(known, type, body) {
    let name = known.get(type);
    if (!name) {
      name = `${known === this.#loaders ? "load" : "store"}${known.size}`;
      known.set(type, name);
      this.helpers.push(`function ${name}(at, value) { ${body()} }`);
    }
    return name;
  }

  /**
   * @param {Type} type
   * @param {Place} place
   * @returns {string} An expression. It frees what the host has allocated for the value.
   */
  load(type, place) {
    const { size, offsets } = layoutOf(type);
    switch (type.kind) {
      case "string":
        return `takeText(${place})`;
      case "bool":
        return `(${place.in("u8", 1)} === 1)`;
      case "resource":
        return `adopt(${classOf(type)}, ${place.in("i32", 4)})`;
      case "flags":
        return `{ ${type.names.map((name, bit) => `${camelCase(name)}: (${place.in("u8", 1)} & ${1 << bit}) !== 0`).join(", ")} }`;
      case "enum":
        return `${JSON.stringify(type.cases.map(({ name }) => name))}[${place.in("u8", 1)}]`;
      case "option":
        return `(${place.in("u8", 1)} === 0 ? undefined : ${this.load(/** @type {Type} */ (type.cases[1]?.type), place.plus(offsets[0]))})`;
      case "list": {
        if (type.of.kind === "u8") return `takeBytes(${place})`;
        const item = this.#helper(this.#loaders, type, () => `return ${this.load(type.of, AT)};`);
        return `takeList(${place}, ${layoutOf(type.of).size}, ${item})`;
      }
      case "record":
      case "tuple":
      case "variant":
      case "result":
        return `${this.#helper(this.#loaders, type, () => this.#loadParts(type))}(${place})`;
      default:
        return place.in(VIEWS[type.kind], size);
    }
  }

  /** @param {Extract<Type, { fields: unknown } | { cases: unknown }>} type */
  #loadParts(type) {
    const { offsets } = layoutOf(type);
    if ("fields" in type) {
      const key = (/** @type {string} */ name) => (type.kind === "record" ? `${camelCase(name)}: ` : "");
      const parts = type.fields.map((field, index) => key(field.name) + this.load(field.type, AT.plus(offsets[index]))).join(", ");
      return type.kind === "record" ? `return { ${parts} };` : `return [${parts}];`;
    }
    const payload = (/** @type {Type | undefined} */ of) => (of ? `, val: ${this.load(of, AT.plus(offsets[0]))}` : "");
    const cases = type.cases.map((one, index) => `case ${index}: return { tag: "${one.name}"${payload(one.type)} };`);
    return `switch (${AT.in("u8", 1)}) { ${cases.join(" ")} }`;
  }

  /**
   * @param {Type} type
   * @param {Place} place
   * @param {string} value An expression that may be evaluated more than once.
   * @returns {string} Statements. What they allocate lasts until `release`.
   */
  store(type, place, value) {
    const { size, offsets } = layoutOf(type);
    const byte = place.in("u8", 1);
    switch (type.kind) {
      case "string":
        return `putText(${place}, ${value});`;
      case "bool":
        return `${byte} = ${value} ? 1 : 0;`;
      case "resource":
        return `${place.in("i32", 4)} = surrender(${value});`;
      case "borrow":
        return `${place.in("i32", 4)} = handleOf(${value});`;
      case "flags":
        return `${byte} = ${type.names.map((name, bit) => `(${value}.${camelCase(name)} ? ${1 << bit} : 0)`).join(" | ")};`;
      case "option": {
        const some = this.store(/** @type {Type} */ (type.cases[1]?.type), place.plus(offsets[0]), value);
        return `if (${value} == null) ${byte} = 0; else { ${byte} = 1; ${some} }`;
      }
      case "list": {
        if (type.of.kind === "u8") return `putBytes(${place}, ${value});`;
        const item = this.#helper(this.#storers, type, () => this.store(type.of, AT, "value"));
        return `putList(${place}, ${value}, ${layoutOf(type.of).size}, ${item});`;
      }
      case "record":
      case "tuple":
      case "variant":
      case "result":
      case "enum":
        return `${this.#helper(this.#storers, type, () => this.#storeParts(type))}(${place}, ${value});`;
      default:
        return `${place.in(VIEWS[type.kind], size)} = ${type.kind === "u64" ? `BigInt(${value})` : value};`;
    }
  }

  /** @param {Extract<Type, { fields: unknown } | { cases: unknown }>} type */
  #storeParts(type) {
    const { offsets } = layoutOf(type);
    if ("fields" in type) {
      const part = (/** @type {string} */ name) => (type.kind === "record" ? `value.${camelCase(name)}` : `value[${name}]`);
      return type.fields.map((field, index) => this.store(field.type, AT.plus(offsets[index]), part(field.name))).join(" ");
    }
    const tag = type.kind === "enum" ? "value" : "value.tag";
    const payload = (/** @type {Type | undefined} */ of) => (of ? this.store(of, AT.plus(offsets[0]), "value.val") : "");
    const cases = type.cases.map((one, index) => `case "${one.name}": ${AT.in("u8", 1)} = ${index}; ${payload(one.type)} return;`);
    return `switch (${tag}) { ${cases.join(" ")} } throw unknownCase(${tag});`;
  }
}
