/** Small things that many modules need. */

import { Buffer } from "node:buffer";
import { invalidArgType } from "jco-std/errors/core.js";

export type Callback<T> = (error: Error | null, value?: T) => void;
export type Data = string | ArrayBufferView | ArrayBuffer;

export function coded<E extends Error>(error: E, code: string): E & { code: string } {
  return Object.assign(error, { code });
}

/** Shares the memory of what is not text. */
export function toBuffer(data: Data, encoding?: string, name = "data"): Buffer {
  if (typeof data === "string") return Buffer.from(data, encoding === "buffer" ? undefined : (encoding as BufferEncoding));
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return Buffer.from(data);
  throw invalidArgType(name, ["string", "Buffer", "TypedArray", "DataView"], data);
}

/** A result as text if the caller has named an encoding, and otherwise as a `Buffer`. */
export function encoded(bytes: Uint8Array, encoding?: string): Buffer | string {
  const buffer = toBuffer(bytes);
  return encoding && encoding !== "buffer" ? buffer.toString(encoding as BufferEncoding) : buffer;
}

/** The form of a function that gives its result to a callback, its last argument, after the caller has returned. */
export function withCallback<T>(work: (...args: never[]) => T): (...args: unknown[]) => void {
  return (...args) => {
    const callback = args.pop() as Callback<T>;
    if (typeof callback !== "function") throw invalidArgType("callback", "Function", callback);
    queueMicrotask(() => {
      let value: T;
      try {
        value = work(...(args as never[]));
      } catch (error) {
        return callback(error as Error);
      }
      callback(null, value);
    });
  };
}
