import { Buffer } from "../encodings.ts";

export { Buffer };
export const INSPECT_MAX_BYTES = 50;
export const kMaxLength = 2 ** 31 - 1;
export const { Blob, File, atob, btoa } = globalThis;
export const kStringMaxLength = 2 ** 29 - 24;
export const constants = { MAX_LENGTH: kMaxLength, MAX_STRING_LENGTH: kStringMaxLength };

export function SlowBuffer(size: number): Buffer {
  return Buffer.alloc(size);
}

export function isUtf8(bytes: Uint8Array | ArrayBuffer): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

export function isAscii(bytes: Uint8Array | ArrayBuffer): boolean {
  return new Uint8Array(bytes as ArrayBuffer).every((byte) => byte < 0x80);
}
