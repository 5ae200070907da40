/** What a whole program expects of Node.js, beyond what the layer gives to a plugin's packages. */

import { STATUS_CODES } from "node:http";
import os from "node:os";
import { resolve } from "node:path";
import process from "node:process";
import { format } from "node:util";
import { reasons } from "../component/response.ts";
import { now } from "../engine/clock.ts";
import { working } from "../node/cwd.ts";
import { formatting } from "../web/console.ts";

formatting.format = format;
reasons.of = (status) => STATUS_CODES[status];

/** A component is told nothing of memory or the processor. */
const memoryUsage = Object.assign(() => ({ rss: 0, heapTotal: 0, heapUsed: 0, external: 0, arrayBuffers: 0 }), { rss: () => 0 });
const ownId = (): number => 0;

Object.assign(process, {
  ...{ getuid: ownId, geteuid: ownId, getgid: ownId, getegid: ownId },
  memoryUsage,
  cpuUsage: () => ({ user: 0, system: 0 }),
  chdir: (folder: string) => void (working.folder = resolve(folder)),
  config: { variables: {} },
  allowedNodeEnvironmentFlags: new Set(),
});
Object.assign(os, { totalmem: () => 0, freemem: () => 0, uptime: () => now() / 1000 });
Object.assign(globalThis, { navigator: { userAgent: `Node.js/${parseInt(process.versions.node)}`, language: "en-US", hardwareConcurrency: 1 } });

// Packages take these for signs of a web worker.
for (const name of ["self", "WorkerLocation", "addEventListener", "removeEventListener", "dispatchEvent"]) Reflect.deleteProperty(globalThis, name);

function frameText(this: NodeJS.CallSite): string {
  const place = this.isNative() ? "native" : `${this.getFileName()}:${this.getLineNumber()}:${this.getColumnNumber()}`;
  return `${this.getFunctionName() || "<anonymous>"} (${place})`;
}

// QuickJS has only some of V8's methods on a frame, and gives their prototype no name.
Error.prepareStackTrace = (_, [frame]) => Object.getPrototypeOf(frame);
const nothing = (): null => null;
const no = (): boolean => false;
Object.assign(new Error().stack as unknown as object, {
  ...{ getThis: nothing, getTypeName: nothing, getMethodName: nothing, getEvalOrigin: nothing, isEval: no, isAsync: no, isToplevel: no },
  toString: frameText,
});

// As in V8, a stack starts with the error's own words. Servers log only that.
Error.prepareStackTrace = (error, frames) => {
  const own = frames.filter((frame) => frame.getFileName() !== "runtime.js");
  return [Error.prototype.toString.call(error), ...own.map((frame) => `    at ${frame}`)].join("\n");
};
