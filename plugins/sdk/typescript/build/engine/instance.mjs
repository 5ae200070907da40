/**
 * The engine as it runs during a build, inside Node.js. Of the world's imports it has only the time and randomness, so
 * the code in it reaches nothing of this machine.
 */

import { randomFillSync } from "node:crypto";
import { setFlagsFromString } from "node:v8";
import { EXTENSIONS } from "./exports.mjs";
import { NATIVES } from "./glue.mjs";
import { ADDRESSES, VIEW_START } from "./layout.mjs";
import { PAGE, withMemory } from "./sections.mjs";

/** JavaScript in the engine holds addresses as signed integers. */
export const MOST_MEMORY = 2 ** 31 - PAGE;
/** It allows about 12,000 calls within each other, as Node.js does. */
const STACK_SIZE = 3 << 20;
/** For the C functions that run after QuickJS has last checked its stack. */
const STACK_MARGIN = 64 << 10;
/** A collection visits every object, and so would make a new instance copy all of its snapshot. */
const LEAST_GROWTH_BEFORE_COLLECTION = 8 << 20;

export const OUT_OF_MEMORY = "InternalError: out of memory";

const EVAL_AS_MODULE = 1;
const EXCEPTION_TAG = 6n;
const UNDEFINED = 3n << 32n;
const PROMISE = { pending: 0, rejected: 2 };

if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-extended-const");

/** What the code in the engine has thrown, as text. */
export class Thrown extends Error {}

export class Instance {
  #calls;
  #memory;
  #context;
  #stackEnd;
  /** The object that src/engine/natives.ts takes from the global one. */
  #natives;

  /**
   * @param {Buffer} engine
   * @param {number} [mostMemory] In bytes.
   */
  constructor(engine, mostMemory = MOST_MEMORY) {
    this.engine = engine;
    this.exports = new WebAssembly.Instance(...this.#compile(Math.min(mostMemory, MOST_MEMORY))).exports;
    const calls = (this.#calls = /** @type {Record<string, any>} */ (this.exports));
    this.#memory = /** @type {WebAssembly.Memory} */ (this.exports.memory);
    calls._initialize();
    this.#stackEnd = calls.malloc(STACK_SIZE);
    if (this.#stackEnd === 0) throw new Thrown(OUT_OF_MEMORY);
    calls.__stack_pointer.value = this.#stackEnd + STACK_SIZE;
    calls.qjs_init();
    calls.qjs_set_max_stack_size(STACK_SIZE - STACK_MARGIN);
    const context = (this.#context = calls.qjs_get_context_ptr());
    for (const name of EXTENSIONS) {
      calls[`${name}.relocate`]();
      if (calls[`${name}.start`](context, calls.qjs_get_runtime_ptr()) !== 0) throw new Error(`the extension ${name} did not start`);
    }

    this.#natives = calls.JS_NewObject(context);
    for (const [index, [name, count]] of NATIVES.entries()) {
      this.#set(name, this.#with(name, (text) => calls.JS_NewCFunction2(context, calls.firstNative.value + index, text, count, 0, 0)));
    }
    this.#set("memory", calls.JS_NewArrayBuffer(context, VIEW_START, MOST_MEMORY - VIEW_START, 0, 0, 0, 0));
    this.#with("__toolbay", (name) => calls.JS_SetPropertyStr(context, calls.JS_GetGlobalObject(context), name, this.#natives));
  }

  /**
   * @param {number} mostMemory
   * @returns {[WebAssembly.Module, WebAssembly.Imports]}
   */
  #compile(mostMemory) {
    const module = new WebAssembly.Module(withMemory(this.engine, { most: mostMemory }));
    /** @type {Record<string, Record<string, Function>>} */
    const imports = {};
    for (const { module: from, name } of WebAssembly.Module.imports(module)) (imports[from] ??= {})[name] = this.#importFor(from, name);
    return [module, imports];
  }

  /**
   * @param {string} module
   * @param {string} name
   */
  #importFor(module, name) {
    if (module.startsWith("wasi:clocks/wall-clock@")) {
      return (/** @type {number} */ at) => {
        const now = Date.now();
        this.bytes.writeBigUInt64LE(BigInt(Math.floor(now / 1000)), at);
        this.bytes.writeUInt32LE((now % 1000) * 1e6, at + 8);
      };
    }
    if (module.startsWith("wasi:random/random@")) {
      return (/** @type {bigint} */ size, /** @type {number} */ at) => {
        const start = this.#calls.cabi_realloc(0, 0, 1, Number(size));
        randomFillSync(this.bytes, start, Number(size));
        this.bytes.writeUInt32LE(start, at);
        this.bytes.writeUInt32LE(Number(size), at + 4);
      };
    }
    return () => {
      throw new Thrown(`${name} of ${module} was called while there is no host`);
    };
  }

  get bytes() {
    return Buffer.from(this.#memory.buffer);
  }

  /**
   * Copies data into the engine for as long as `work` takes, with a null byte after it.
   *
   * @template T
   * @param {string | Uint8Array} data
   * @param {(start: number, size: number) => T} work
   */
  #with(data, work) {
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    const start = this.#calls.malloc(bytes.length + 1);
    if (start === 0) throw new Thrown(OUT_OF_MEMORY);
    this.bytes.set(bytes, start);
    this.bytes[start + bytes.length] = 0;
    const result = work(start, bytes.length);
    // Zeros take no room in the component.
    this.bytes.fill(0, start, start + bytes.length);
    this.#calls.free(start);
    return result;
  }

  /**
   * @param {string} name
   * @param {bigint} value
   */
  #set(name, value) {
    this.#with(name, (text) => this.#calls.JS_SetPropertyStr(this.#context, this.#natives, text, this.#checked(value)));
  }

  /**
   * @param {bigint} object
   * @param {string} name
   * @returns {bigint}
   */
  #get(object, name) {
    return this.#with(name, (text) => this.#calls.JS_GetPropertyStr(this.#context, object, text));
  }

  /**
   * Frees the value.
   *
   * @param {bigint} value
   */
  #toText(value) {
    const start = this.#calls.JS_ToCStringLen2(this.#context, ADDRESSES.params, value, 0);
    const text = start === 0 ? "" : this.bytes.toString("utf8", start, start + this.bytes.readUInt32LE(ADDRESSES.params));
    this.#calls.JS_FreeCString(this.#context, start);
    this.#calls.JS_FreeValue(this.#context, value);
    return text;
  }

  /** @param {bigint} error */
  #thrown(error) {
    const stack = this.#toText(this.#get(error, "stack"));
    return new Thrown(`${this.#toText(error)}\n${stack === "undefined" ? "" : stack}`.trimEnd());
  }

  /** @param {bigint} value */
  #checked(value) {
    if (value >> 32n === EXCEPTION_TAG) throw this.#thrown(this.#calls.JS_GetException(this.#context));
    return value;
  }

  /**
   * Calls a function of the engine that runs JavaScript. Its frames are on V8's stack, which may be full before its own is.
   *
   * @param {string} name
   * @param {(number | bigint)[]} args
   */
  #run(name, ...args) {
    try {
      return this.#checked(this.#calls[name](...args));
    } catch (error) {
      throw error instanceof RangeError || error instanceof WebAssembly.RuntimeError ? new Thrown(String(error)) : error;
    }
  }

  /**
   * @param {string} code
   * @param {string} file
   * @param {number} flags
   * @returns {bigint}
   */
  #evaluate(code, file, flags) {
    return this.#with(file, (name) =>
      this.#with(code, (start, size) => this.#run("JS_Eval", this.#context, start, size, name, flags)),
    );
  }

  /**
   * Runs a module's top level to its end.
   *
   * @param {string} code
   * @param {string} file Its name in a stack.
   */
  runModule(code, file) {
    const promise = this.#evaluate(code, file, EVAL_AS_MODULE);
    this.#run("runJobs", 0, 0n, 0, 0);
    const state = this.#calls.JS_PromiseState(this.#context, promise);
    if (state === PROMISE.rejected) throw this.#thrown(this.#calls.JS_PromiseResult(this.#context, promise));
    if (state === PROMISE.pending) throw new Thrown("The top level awaits something that never comes.");
  }

  /**
   * Hands the value of a script to the code in the engine.
   *
   * @param {string} name
   * @param {string} code
   * @param {string} file
   */
  giveValue(name, code, file) {
    this.#set(name, this.#evaluate(code, file, 0));
  }

  /**
   * @param {string} name
   * @param {Uint8Array} bytes
   */
  giveBytes(name, bytes) {
    this.#set(name, this.#with(bytes, (start, size) => this.#calls.JS_NewUint8ArrayCopy(this.#context, start, size)));
  }

  /**
   * Calls one of the functions that the code in the engine has given to `answerBuild`.
   *
   * @param {string} name
   * @param {unknown} [argument] It goes through JSON, as the result does.
   */
  ask(name, argument) {
    const question = this.#with(JSON.stringify([name, argument]), (start, size) => this.#calls.JS_NewStringLen(this.#context, start, size));
    const args = new Uint8Array(new BigInt64Array([this.#checked(question)]).buffer);
    const answering = this.#get(this.#natives, "answer");
    const answer = this.#with(args, (start) => this.#run("JS_Call", this.#context, answering, UNDEFINED, 1, start));
    this.#calls.JS_FreeValue(this.#context, question);
    return JSON.parse(this.#toText(answer));
  }

  /** What the code has written to the console so far. */
  printed() {
    const text = this.#toText(this.#get(this.#natives, "printed"));
    return text === "undefined" ? "" : text;
  }

  /** Readies the memory for a snapshot. Nothing may run afterwards. */
  finish() {
    this.ask("finish");
    this.#calls.qjs_run_gc();
    const size = this.#calls.qjs_get_allocated_size();
    this.#calls.qjs_set_gc_threshold(size + Math.max(LEAST_GROWTH_BEFORE_COLLECTION, size / 2));
    this.bytes.fill(0, this.#stackEnd, this.#stackEnd + STACK_SIZE);
  }
}
