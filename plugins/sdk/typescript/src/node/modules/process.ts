import { EventEmitter } from "node:events";
import { nextTick } from "jco-std/stream/scheduler.js";
import { Failure } from "../../failure.ts";
import { hasHost } from "../../host.ts";

export { cwd } from "../cwd.ts";
export { stderr, stdout } from "../output.ts";
export { env } from "../wasi/environment.ts";
export { nextTick };

/** Listeners can be added, but a plugin gets no signals and no notice of its end. */
const process = Object.defineProperty(new EventEmitter(), Symbol.toStringTag, { value: "process" });
export default process;

export const addListener = process.addListener.bind(process);
export const emit = process.emit.bind(process);
export const listenerCount = process.listenerCount.bind(process);
export const listeners = process.listeners.bind(process);
export const off = process.off.bind(process);
export const on = process.on.bind(process);
export const once = process.once.bind(process);
export const prependListener = process.prependListener.bind(process);
export const removeAllListeners = process.removeAllListeners.bind(process);
export const removeListener = process.removeListener.bind(process);
export const setMaxListeners = process.setMaxListeners.bind(process);

/** The release of Node whose interfaces the layer follows. Packages compare it to choose their code. */
export const versions = { node: "22.12.0" };
export const version = `v${versions.node}`;
export const release = { name: "node" };
/** Paths and error codes are those of Linux, whatever the host runs on. */
export const platform = "linux";
export const arch = "wasm32";
export const title = "node";
export const pid = 1;
export const ppid = 0;
export const execPath = "/plugin/node";
export const argv0 = "node";
export const argv = [execPath, "/plugin/bundle.js"];
export const execArgv: string[] = [];
export const features = {};
export const exitCode = undefined;

export function exit(code: number | string = 0): never {
  throw new Failure(`the plugin called process.exit(${code})`);
}

/** A plugin's files have no modes, so there is nothing to mask. */
export function umask(): number {
  return 0o022;
}

export function emitWarning(warning: string | Error, type?: string | { type?: string }): void {
  const name = (typeof type === "string" ? type : type?.type) ?? "Warning";
  console.warn(typeof warning === "string" ? `${name}: ${warning}` : String(warning));
}

let started: number | undefined;

/** Seconds since a call first asked. */
export function uptime(): number {
  if (!hasHost()) return 0;
  started ??= performance.now();
  return (performance.now() - started) / 1000;
}

function nanoseconds(): bigint {
  return BigInt(Math.round(performance.now() * 1e6));
}

export const hrtime = Object.assign(
  ([seconds, rest]: [number, number] = [0, 0]): [number, number] => {
    const elapsed = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
    return [Number(elapsed / 1_000_000_000n), Number(elapsed % 1_000_000_000n)];
  },
  { bigint: nanoseconds },
);
