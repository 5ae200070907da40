/** Randomness. Each draw goes to the host and none is pooled, so a snapshot holds none. */

import { Buffer } from "node:buffer";
import { outOfRange } from "jco-std/errors/core.js";
import { type Callback, toBuffer, withCallback } from "../common.ts";

/** The most that `getRandomValues` fills at once. */
const MOST_AT_ONCE = 65536;
const INTEGERS = 2 ** 48;

export function randomFillSync<T extends ArrayBufferView | ArrayBuffer>(target: T, offset = 0, size?: number): T {
  const unit = (target as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  const start = offset * unit;
  const end = size === undefined ? target.byteLength : start + size * unit;
  if (!(start >= 0 && start <= end && end <= target.byteLength)) throw outOfRange("size + offset", `<= ${target.byteLength}`, end);
  const bytes = toBuffer(target) as Buffer<ArrayBuffer>;
  for (let at = start; at < end; at += MOST_AT_ONCE) crypto.getRandomValues(bytes.subarray(at, Math.min(end, at + MOST_AT_ONCE)));
  return target;
}

export const randomFill = withCallback(randomFillSync);

export function randomBytes(size: number, callback?: Callback<Buffer>): Buffer | void {
  if (!(size >= 0)) throw outOfRange("size", ">= 0", size);
  return callback ? randomFill(Buffer.alloc(size), callback) : randomFillSync(Buffer.alloc(size));
}

function integerIn(...bounds: number[]): number {
  const [least, end] = (bounds.length > 1 ? bounds : [0, ...bounds]) as [number, number];
  const range = end - least;
  if (![least, end].every(Number.isSafeInteger) || range < 1 || range >= INTEGERS) throw outOfRange("max", `an integer above ${least}`, end);
  // A draw beyond the last whole multiple of the range would favour the low numbers.
  for (;;) {
    const drawn = randomFillSync(Buffer.alloc(6)).readUIntBE(0, 6);
    if (drawn < INTEGERS - (INTEGERS % range)) return least + (drawn % range);
  }
}

export function randomInt(...args: unknown[]): number | void {
  return typeof args.at(-1) === "function" ? withCallback(integerIn)(...args) : integerIn(...(args as number[]));
}

export function randomUUID(): string {
  return crypto.randomUUID();
}

export function getRandomValues<T extends ArrayBufferView<ArrayBuffer>>(target: T): T {
  return crypto.getRandomValues(target);
}
