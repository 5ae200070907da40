/** The library's ciphers take a whole message. These give it to them piece by piece, as Node's callers do. */

import { Buffer } from "node:buffer";
import { cbc, ctr, ecb, gcm } from "@noble/ciphers/aes.js";
import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { equalBytes } from "@noble/ciphers/utils.js";
import { coded } from "../common.ts";

const BLOCK = 16;

export interface Parameters {
  key: Uint8Array;
  iv: Uint8Array;
  decrypts: boolean;
  pads: boolean;
  associated: Uint8Array;
  tagLength: number;
  /** Set by the caller before decrypting ends, and by the mode when encrypting has ended. */
  tag?: Uint8Array;
}

export interface Mode {
  update(input: Uint8Array): Uint8Array;
  final(): Uint8Array;
}

function blockMode(parameters: Parameters, isChained: boolean): Mode {
  const { key, decrypts } = parameters;
  let { iv } = parameters;
  let held: Uint8Array = new Uint8Array();
  function run(input: Uint8Array, disablePadding: boolean): Uint8Array {
    const cipher = isChained ? cbc(key, iv, { disablePadding }) : ecb(key, { disablePadding });
    const output = decrypts ? cipher.decrypt(input) : cipher.encrypt(input);
    if (input.length > 0) iv = Uint8Array.from((decrypts ? input : output).subarray(-BLOCK));
    return output;
  }
  return {
    update(input) {
      const all = Buffer.concat([held, input]);
      // The last block has the padding, which only `final` can take off.
      const kept = all.length % BLOCK || (decrypts && parameters.pads ? Math.min(BLOCK, all.length) : 0);
      held = all.subarray(all.length - kept);
      return run(all.subarray(0, all.length - kept), true);
    },
    final() {
      const isWhole = parameters.pads ? !decrypts || held.length === BLOCK : held.length === 0;
      if (!isWhole) throw coded(new Error("wrong final block length"), "ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH");
      try {
        return run(held, !parameters.pads);
      } catch (cause) {
        throw coded(new Error("bad decrypt", { cause }), "ERR_OSSL_BAD_DECRYPT");
      }
    },
  };
}

/** Such a cipher mixes the message with what it makes of zeros. That is made anew, twice as long, when it runs out. */
function streamMode(encrypt: (message: Uint8Array) => Uint8Array): Mode {
  let keystream: Uint8Array = new Uint8Array();
  let used = 0;
  return {
    update(input) {
      if (used + input.length > keystream.length) {
        const length = Math.max(used + input.length, 2 * keystream.length);
        keystream = encrypt(new Uint8Array(length)).subarray(0, length);
      }
      return Uint8Array.from(input, (byte) => byte ^ (keystream[used++] as number));
    },
    final: () => new Uint8Array(),
  };
}

function authenticatedMode(parameters: Parameters, cipher: typeof gcm | typeof chacha20poly1305): Mode {
  const { key, iv, decrypts } = parameters;
  const encrypt = (message: Uint8Array): Uint8Array => cipher(key, iv, parameters.associated).encrypt(message);
  const stream = streamMode(encrypt);
  const message: Uint8Array[] = [];
  return {
    update(input) {
      const output = stream.update(input);
      message.push(Uint8Array.from(decrypts ? output : input));
      return output;
    },
    final() {
      const tag = encrypt(Buffer.concat(message)).subarray(-BLOCK).subarray(0, parameters.tagLength);
      if (!decrypts) parameters.tag = tag;
      else if (!parameters.tag || !equalBytes(tag, parameters.tag)) throw new Error("Unsupported state or unable to authenticate data");
      return new Uint8Array();
    },
  };
}

interface Kind {
  keyLength: number;
  fitsIv(length: number): boolean;
  start(parameters: Parameters): Mode;
}

export const CIPHERS = new Map<string, Kind>([
  ["chacha20-poly1305", { keyLength: 32, fitsIv: (length) => length === 12, start: (given) => authenticatedMode(given, chacha20poly1305) }],
]);

for (const bits of [128, 192, 256]) {
  const keyLength = bits / 8;
  const isBlock = (length: number): boolean => length === BLOCK;
  CIPHERS.set(`aes-${bits}-cbc`, { keyLength, fitsIv: isBlock, start: (given) => blockMode(given, true) });
  CIPHERS.set(`aes-${bits}-ecb`, { keyLength, fitsIv: (length) => length === 0, start: (given) => blockMode(given, false) });
  CIPHERS.set(`aes-${bits}-ctr`, { keyLength, fitsIv: isBlock, start: ({ key, iv }) => streamMode((zeros) => ctr(key, iv).encrypt(zeros)) });
  CIPHERS.set(`aes-${bits}-gcm`, { keyLength, fitsIv: (length) => length >= 8, start: (given) => authenticatedMode(given, gcm) });
}
