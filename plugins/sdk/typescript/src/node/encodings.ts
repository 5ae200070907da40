/**
 * Gives the `buffer` package what Node has added since it was written, and the engine's own codecs:
 * its loops over each byte take seconds for a megabyte in an interpreter.
 */

import { Buffer as Library } from "buffer/index.js";
import { NativeDecoder, asLatin1, encoder } from "../web/bytes.ts";

export const Buffer = Library as unknown as BufferConstructor;

/** What the engine has, and TypeScript's library does not know yet. */
interface Codecs {
  toBase64(options: { alphabet: string; omitPadding: boolean }): string;
  toHex(): string;
}

const decoder = new NativeDecoder("utf-8", { ignoreBOM: true });
const { from, byteLength, isEncoding } = Buffer;
const { indexOf, toString, write } = Buffer.prototype;
const { fromBase64 } = Uint8Array as unknown as { fromBase64: (text: string) => Uint8Array };

function normal(encoding: unknown): string {
  const name = typeof encoding === "string" && encoding ? encoding.toLowerCase() : "utf8";
  return name === "utf-8" ? "utf8" : name;
}

/** Node takes either alphabet, skips other characters, and stops at the padding. */
function decodeBase64(text: string): Uint8Array {
  const digits = text.replace(/=[^]*/, "").replaceAll("-", "+").replaceAll("_", "/").replace(/[^A-Za-z0-9+/]+/g, "");
  return fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

function encode(text: string, encoding: string): Uint8Array | undefined {
  if (encoding === "utf8") return encoder.encode(text);
  return encoding === "base64" || encoding === "base64url" ? decodeBase64(text) : undefined;
}

function decode(bytes: Buffer & Codecs, encoding: string): string {
  if (encoding === "utf8") return decoder.decode(bytes);
  if (encoding === "latin1" || encoding === "binary") return asLatin1(bytes);
  if (encoding === "hex") return bytes.toHex();
  if (encoding !== "base64" && encoding !== "base64url") return toString.call(bytes, encoding);
  return bytes.toBase64({ alphabet: encoding, omitPadding: encoding === "base64url" });
}

Object.assign(Buffer, {
  from(value: unknown, ...rest: unknown[]): Buffer {
    const bytes = typeof value === "string" && encode(value, normal(rest[0]));
    return bytes ? Object.setPrototypeOf(bytes, Buffer.prototype) : Reflect.apply(from, Buffer, [value, ...rest]);
  },
  byteLength(value: string, encoding?: BufferEncoding): number {
    return (typeof value === "string" ? encode(value, normal(encoding))?.length : undefined) ?? byteLength(value, encoding);
  },
  isEncoding: (encoding: string) => isEncoding(encoding) || normal(encoding) === "base64url",
});

Object.assign(Buffer.prototype, {
  toString(this: Buffer, encoding?: string, start = 0, end = this.length): string {
    const isWhole = start === 0 && end === this.length;
    const part = isWhole ? this : this.subarray(Math.max(start, 0), Math.max(end, 0));
    return decode(part as Buffer & Codecs, normal(encoding));
  },
  /** Every reader of lines looks for one character of ASCII. */
  indexOf(this: Buffer, sought: unknown, ...rest: unknown[]): number {
    const isOneByte = typeof sought === "string" && sought.length === 1 && sought < "\x80" && rest.every((argument) => typeof argument === "number");
    return Reflect.apply(indexOf, this, [isOneByte ? sought.charCodeAt(0) : sought, ...rest]);
  },
  write(this: Buffer, text: string, ...rest: unknown[]): number {
    const encoding = normal(rest.find((argument) => typeof argument === "string"));
    const [offset = 0, length = this.length] = rest.filter((argument) => typeof argument === "number");
    if (offset < 0 || offset > this.length) throw Object.assign(new RangeError('"offset" is outside of the buffer'), { code: "ERR_OUT_OF_RANGE" });
    const room = this.subarray(offset, offset + length);
    if (encoding === "utf8") return encoder.encodeInto(text, room).written;
    if (encoding.startsWith("base64")) return Buffer.from(text, "base64").copy(room);
    // The package would write half a unit of UTF-16.
    const most = /^u(cs|tf)/.test(encoding) ? room.length - (room.length % 2) : room.length;
    return most === 0 ? 0 : Reflect.apply(write, this, [text, offset, most, encoding]);
  },
});

// Serializers call these, which Node does not document.
for (const encoding of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"] as const) {
  Object.assign(Buffer.prototype, {
    [`${encoding}Slice`](this: Buffer, start?: number, end?: number): string {
      return this.toString(encoding, start, end);
    },
    [`${encoding}Write`](this: Buffer, text: string, offset = 0, length = this.length): number {
      return this.write(text, offset, length, encoding);
    },
  });
}
