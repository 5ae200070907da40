import process from "node:process";
import { promisify as promisifyPlain } from "jco-std/util/callbacks.js";
import { parseArgs as parseGivenArgs } from "jco-std/util/parse-args.js";

export { default as types } from "node:util/types";
export { isDeepStrictEqual } from "jco-std/assert/comparisons.js";
export { aborted } from "jco-std/util/aborted.js";
export { callbackify, inherits } from "jco-std/util/callbacks.js";
export { MIMEParams, MIMEType } from "jco-std/util/mime.js";
export { parseEnv } from "jco-std/util/parse-env.js";
export { toUSVString } from "jco-std/util/text.js";
export { _extend, debug, debuglog, deprecate } from "jco-std/util/unsupported.js";
export { format, formatWithOptions, inspect, stripVTControlCharacters } from "../inspect.ts";
export const { TextDecoder, TextEncoder } = globalThis;
export const { isArray } = Array;

/** The library's refuses an async function, which Node takes. */
export const promisify = Object.assign(
  (original: (...args: unknown[]) => unknown) => {
    if (Object.prototype.toString.call(original) !== "[object AsyncFunction]") return promisifyPlain(original);
    return promisifyPlain(function (this: unknown, ...args: unknown[]) {
      original.apply(this, args);
    });
  },
  { custom: promisifyPlain.custom },
);

/** The library's knows of no arguments but those that it is given. */
export function parseArgs(config: Parameters<typeof parseGivenArgs>[0] = {}): unknown {
  return parseGivenArgs({ ...config, args: config?.args ?? process.argv.slice(2) });
}

/** The log is no terminal, so text is not coloured. */
export function styleText(_: unknown, text: string): string {
  return text;
}
