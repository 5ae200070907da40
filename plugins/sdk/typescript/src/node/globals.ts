/** Node's globals, for a project that is bundled with the layer. */

import { Buffer } from "node:buffer";
import process from "node:process";
import "./normalize.ts";
import { clearImmediate, clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } from "./timers.ts";

Object.assign(globalThis, { global: globalThis, Buffer, process });
Object.assign(globalThis, { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate });

// Packages ask whether a value is one of these without asking whether the engine has them. None can be made.
globalThis.SharedArrayBuffer ??= class SharedArrayBuffer {
  constructor() {
    throw new TypeError("A plugin has one thread, and no shared memory");
  }

  get byteLength(): never {
    throw new TypeError("This is no SharedArrayBuffer");
  }
} as never;
