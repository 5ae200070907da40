/** Node's globals, for a project that is bundled with the layer. */

import { Buffer } from "node:buffer";
import process from "node:process";
import { clearImmediate, clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } from "./timers.ts";

Object.assign(globalThis, { global: globalThis, Buffer, process });
Object.assign(globalThis, { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate });
