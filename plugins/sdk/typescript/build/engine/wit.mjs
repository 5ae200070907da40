/** Reads the SDK's world. It knows as much of WIT as the files in `wit` use, and the component's encoder checks them. */

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { SDK } from "../project.mjs";

/**
 * @typedef {{ name: string, type: Type }} Field
 * @typedef {{ name: string, type?: Type }} Case
 * @typedef {{ kind: "resource", name: string, functions: Func[] }} Resource
 * @typedef {Resource
 *   | { kind: "bool" | "u8" | "u16" | "u32" | "u64" | "f64" | "string" }
 *   | { kind: "borrow", of: Resource }
 *   | { kind: "list", of: Type }
 *   | { kind: "record" | "tuple", fields: Field[] }
 *   | { kind: "variant" | "enum" | "option" | "result", cases: Case[] }
 *   | { kind: "flags", names: string[] }} Type
 * @typedef {{ name: string, form: "plain" | "constructor" | "method" | "static", params: Field[], result?: Type }} Func
 * @typedef {{ id: string, types: Map<string, Type>, resources: Resource[], functions: Func[] }} Interface
 * @typedef {{ imports: Interface[], exports: Interface[] }} World
 */

/** Each package's folder or file, and the world's last. */
export function witSources() {
  const inFolder = (/** @type {string} */ folder) => readdirSync(folder).filter((name) => name.endsWith(".wit")).sort().map((name) => join(folder, name));
  const packages = [inFolder(join(SDK, "../../../wit")), ...inFolder(join(SDK, "wit/deps")).map((file) => [file]), [join(SDK, "wit/world.wit")]];
  return packages.map((files) => files.map((file) => readFileSync(file, "utf8")));
}

const PRIMITIVES = ["bool", "u8", "u16", "u32", "u64", "f64", "string"];

class Tokens {
  #at = 0;
  #all;

  /** @param {string[]} all */
  constructor(all) {
    this.#all = all;
  }

  /** @param {string} text */
  static of(text) {
    return new Tokens(text.replace(/\/\/.*/g, "").match(/\w+:[\w/-]+@\d+\.\d+\.\d+|->|%?\w+(-\w+)*|\S/g) ?? []);
  }

  get isEmpty() {
    return this.#at === this.#all.length;
  }

  peek() {
    return this.#all[this.#at];
  }

  next() {
    const token = this.#all[this.#at++];
    if (token === undefined) throw new SyntaxError("the WIT ends too soon");
    return token.replace(/^%/, "");
  }

  /** @param {string} token */
  take(token) {
    const isThere = this.#all[this.#at] === token;
    if (isThere) this.#at++;
    return isThere;
  }

  /** @param {string} token */
  expect(token) {
    if (!this.take(token)) throw new SyntaxError(`the WIT has "${this.#all[this.#at]}" where "${token}" is expected`);
  }

  /**
   * Items with commas between them.
   *
   * @template T
   * @param {string} brackets
   * @param {() => T} item
   */
  list([open = "", close = ""], item) {
    this.expect(open);
    const items = [];
    while (!this.take(close)) {
      items.push(item());
      this.take(",");
    }
    return items;
  }

  /** What is between a pair of braces, to be read later. */
  block() {
    this.expect("{");
    const start = this.#at;
    for (let depth = 1; depth > 0; ) {
      const token = this.next();
      if (token === "{") depth++;
      if (token === "}") depth--;
    }
    return new Tokens(this.#all.slice(start, this.#at - 1));
  }
}

/** Reads the body of one interface. A type may be named before it is defined, so each starts as an empty object. */
class InterfaceReader {
  #tokens;
  /** @type {Interface} */
  #own;

  /**
   * @param {string} id
   * @param {Tokens} tokens
   */
  constructor(id, tokens) {
    this.#tokens = tokens;
    this.#own = { id, types: new Map(), resources: [], functions: [] };
  }

  /** @param {(name: string) => Interface} find */
  read(find) {
    const tokens = this.#tokens;
    while (!tokens.isEmpty) {
      if (tokens.take("use")) this.#use(find(tokens.next()));
      else if (tokens.take("type")) this.#alias();
      else if (tokens.take("resource")) this.#resource();
      else if (tokens.take("record")) this.#define(tokens.next(), { kind: "record", fields: tokens.list("{}", () => this.#field()) });
      else if (tokens.take("variant")) this.#define(tokens.next(), { kind: "variant", cases: tokens.list("{}", () => this.#case()) });
      else if (tokens.take("enum")) this.#define(tokens.next(), { kind: "enum", cases: tokens.list("{}", () => this.#case()) });
      else if (tokens.take("flags")) this.#define(tokens.next(), { kind: "flags", names: tokens.list("{}", () => tokens.next()) });
      else this.#own.functions.push(this.#function());
      tokens.take(";");
    }
    return this.#own;
  }

  /** @param {string} name */
  #named(name) {
    const type = this.#own.types.get(name) ?? /** @type {Type} */ ({});
    this.#own.types.set(name, type);
    return type;
  }

  /**
   * @param {string} name
   * @param {Type} type
   */
  #define(name, type) {
    return Object.assign(this.#named(name), type);
  }

  /** @param {Interface} other */
  #use(other) {
    this.#tokens.expect(".");
    for (const name of this.#tokens.list("{}", () => this.#tokens.next())) this.#own.types.set(name, /** @type {Type} */ (other.types.get(name)));
  }

  #alias() {
    const name = this.#tokens.next();
    this.#tokens.expect("=");
    this.#own.types.set(name, this.#type());
  }

  #resource() {
    const name = this.#tokens.next();
    const resource = /** @type {Resource} */ (this.#define(name, { kind: "resource", name, functions: [] }));
    this.#own.resources.push(resource);
    if (!this.#tokens.take("{")) return;
    while (!this.#tokens.take("}")) {
      resource.functions.push(this.#function(resource));
      this.#tokens.expect(";");
    }
  }

  /**
   * @param {Resource} [owner]
   * @returns {Func}
   */
  #function(owner) {
    const tokens = this.#tokens;
    if (tokens.take("constructor")) return { name: "", form: "constructor", params: tokens.list("()", () => this.#field()), result: owner };
    const name = tokens.next();
    tokens.expect(":");
    const isStatic = tokens.take("static");
    tokens.expect("func");
    const params = tokens.list("()", () => this.#field());
    const result = tokens.take("->") ? this.#type() : undefined;
    if (!owner || isStatic) return { name, form: owner ? "static" : "plain", params, result };
    return { name, form: "method", params: [{ name: "self", type: { kind: "borrow", of: owner } }, ...params], result };
  }

  /** @returns {Field} */
  #field() {
    const name = this.#tokens.next();
    this.#tokens.expect(":");
    return { name, type: this.#type() };
  }

  /** @returns {Case} */
  #case() {
    const name = this.#tokens.next();
    if (!this.#tokens.take("(")) return { name };
    const type = this.#type();
    this.#tokens.expect(")");
    return { name, type };
  }

  /** @returns {Type} */
  #type() {
    const tokens = this.#tokens;
    const within = () => tokens.list("<>", () => (tokens.take("_") ? undefined : this.#type()));
    const only = () => /** @type {Type} */ (within()[0]);
    const name = tokens.next();
    if (PRIMITIVES.includes(name)) return /** @type {Type} */ ({ kind: name });
    if (name === "list" || name === "borrow") return /** @type {Type} */ ({ kind: name, of: only() });
    if (name === "option") return { kind: name, cases: [{ name: "none" }, { name: "some", type: only() }] };
    if (name === "tuple") return { kind: name, fields: within().map((type, index) => ({ name: String(index), type: /** @type {Type} */ (type) })) };
    if (name !== "result") return this.#named(name);
    const [ok, err] = tokens.peek() === "<" ? within() : [];
    return { kind: name, cases: [{ name: "ok", type: ok }, { name: "err", type: err }] };
  }
}

/**
 * @param {string} name In full, or as it is called within the package of `beside`.
 * @param {string} beside
 */
function idOf(name, beside) {
  return name.includes(":") ? name : beside.replace(/(\/.*)?@/, `/${name}@`);
}

/** @returns {World} */
export function readWorld() {
  /** @type {Map<string, Tokens>} The body of each interface and world. */
  const bodies = new Map();
  let lastId = "";
  for (const text of witSources().flat()) {
    const tokens = Tokens.of(text);
    tokens.expect("package");
    const name = tokens.next();
    tokens.expect(";");
    while (tokens.take("interface") || tokens.take("world")) bodies.set((lastId = idOf(tokens.next(), name)), tokens.block());
  }
  const bodyOf = (/** @type {string} */ id) => /** @type {Tokens} */ (bodies.get(id));

  /** @type {Map<string, Interface>} */
  const interfaces = new Map();
  /** @type {(id: string) => Interface} */
  const interfaceOf = (id) => {
    const found = interfaces.get(id) ?? new InterfaceReader(id, bodyOf(id)).read((name) => interfaceOf(idOf(name, id)));
    interfaces.set(id, found);
    return found;
  };

  /** @type {World} */
  const world = { imports: [], exports: [] };
  /** @type {(id: string) => void} */
  const include = (id) => {
    for (const body = bodyOf(id); !body.isEmpty; body.expect(";")) {
      const verb = body.next();
      const named = idOf(body.next(), id);
      if (verb === "include") include(named);
      else world[verb === "import" ? "imports" : "exports"].push(interfaceOf(named));
    }
  };
  include(lastId);
  return world;
}
