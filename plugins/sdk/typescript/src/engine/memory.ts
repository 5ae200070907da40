/** What the generated bindings are made of. build/engine/values.mjs says which shape each of WIT's types has. */

import { isBuilding, natives } from "./natives.ts";

/** The address at which the views start, as in build/engine/layout.mjs. */
export const VIEW_START = 8;

const { memory, malloc, free, lendText, freeText, callImport: callNative } = natives;

export const { takeText } = natives;
export const u8 = new Uint8Array(memory);
export const u16 = new Uint16Array(memory);
export const u32 = new Uint32Array(memory);
export const i32 = new Int32Array(memory);
export const u64 = new BigUint64Array(memory);
export const f64 = new Float64Array(memory);

/** What has been stored for the host to read. */
const texts: number[] = [];
const blocks: number[] = [];

export function release(): void {
  while (texts.length > 0) freeText(texts.pop() as number);
  while (blocks.length > 0) free(blocks.pop() as number);
}

export function callImport(index: number): void {
  if (isBuilding) throw new Error("The host cannot be reached while a module's top level runs");
  callNative(index);
  release();
}

export function allocate(size: number): number {
  const address = malloc(size);
  if (address === 0) throw new RangeError("out of memory");
  return address;
}

function wordAt(at: number): number {
  return i32[(at - VIEW_START) >> 2] as number;
}

export function takeBytes(at: number): Uint8Array {
  const start = wordAt(at) - VIEW_START;
  const bytes = u8.slice(start, start + wordAt(at + 4));
  free(wordAt(at));
  return bytes;
}

export function takeList<T>(at: number, itemSize: number, load: (at: number) => T): T[] {
  const start = wordAt(at);
  const end = start + itemSize * wordAt(at + 4);
  const items = [];
  for (let item = start; item < end; item += itemSize) items.push(load(item));
  free(start);
  return items;
}

/** Half a surrogate pair has no UTF-8, and the host would end the instance. */
export function putText(at: number, text: string): void {
  if (typeof text !== "string") throw new TypeError(`expected a string, not ${typeof text}`);
  texts.push(lendText(at, text.toWellFormed()));
}

function putBlock(at: number, count: number, itemSize: number): number {
  const start = allocate(count * itemSize);
  blocks.push(start);
  i32[(at - VIEW_START) >> 2] = start;
  i32[(at + 4 - VIEW_START) >> 2] = count;
  return start;
}

export function putBytes(at: number, bytes: Uint8Array): void {
  u8.set(bytes, putBlock(at, bytes.length, 1) - VIEW_START);
}

export function putList<T>(at: number, items: T[], itemSize: number, store: (at: number, item: T) => void): void {
  const count = items.length;
  const start = putBlock(at, count, itemSize);
  for (let index = 0; index < count; index++) store(start + index * itemSize, items[index] as T);
}

/** The class of each of the host's resources extends this, and has `drop`. */
export abstract class Resource {
  /** It is 0 once the resource has been dropped or given away. */
  handle = 0;

  abstract drop(): void;

  [Symbol.dispose](): void {
    if (this.handle !== 0) this.drop();
  }
}

export function adopt(kind: { prototype: Resource }, handle: number): Resource {
  const resource: Resource = Object.create(kind.prototype);
  resource.handle = handle;
  return resource;
}

export function handleOf(resource: Resource): number {
  if (!resource.handle) throw new TypeError("this resource of the host's has been dropped");
  return resource.handle;
}

export function surrender(resource: Resource): number {
  const handle = handleOf(resource);
  resource.handle = 0;
  return handle;
}

/** What an import throws where it returns an error. */
export function failure(payload?: string | { tag: string }): Error {
  return Object.assign(new Error(typeof payload === "object" ? payload.tag : payload), { payload });
}

export function unknownCase(tag: unknown): TypeError {
  return new TypeError(`${String(tag)} is none of the values that the host takes here`);
}
