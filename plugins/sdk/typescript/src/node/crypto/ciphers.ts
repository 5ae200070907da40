/** `createCipheriv` and `createDecipheriv`. */

import { Buffer } from "node:buffer";
import { Transform, type TransformCallback } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { type Data, coded, toBuffer } from "../common.ts";
import { type Secret, secretBytes } from "./keys.ts";
import { CIPHERS, type Mode, type Parameters } from "./modes.ts";

const TAG_LENGTHS = [4, 8, 12, 13, 14, 15, 16];

interface Options {
  authTagLength?: number;
}

export class Cipheriv extends Transform {
  readonly #parameters: Parameters;
  readonly #tagLengths: number[];
  #mode: Mode | undefined;
  /** Keeps the bytes of a character, or of a group of Base64, that the next piece completes. */
  #decoder: StringDecoder | undefined;

  constructor(algorithm: string, secret: Secret, vector: Data | null, { authTagLength }: Options = {}) {
    super();
    const kind = CIPHERS.get(algorithm.toLowerCase().replace(/^aes(\d+)$/, "aes-$1-cbc"));
    if (!kind) throw coded(new Error(`Unknown cipher: ${algorithm}. A plugin has ${getCiphers().join(", ")}`), "ERR_CRYPTO_UNKNOWN_CIPHER");
    const key = Uint8Array.from(secretBytes(secret));
    const iv = Uint8Array.from(toBuffer(vector ?? ""));
    if (key.length !== kind.keyLength) throw coded(new RangeError("Invalid key length"), "ERR_CRYPTO_INVALID_KEYLEN");
    if (!kind.fitsIv(iv.length)) throw coded(new TypeError("Invalid initialization vector"), "ERR_CRYPTO_INVALID_IV");
    this.#tagLengths = TAG_LENGTHS.filter((length) => length === (authTagLength ?? length));
    this.#parameters = { key, iv, decrypts: this instanceof Decipheriv, pads: true, associated: new Uint8Array(), tagLength: authTagLength ?? 16 };
    this.#mode = kind.start(this.#parameters);
  }

  #unfinished(): Mode {
    if (!this.#mode) throw coded(new Error("Invalid state: final has been called"), "ERR_CRYPTO_INVALID_STATE");
    return this.#mode;
  }

  #give(bytes: Uint8Array, encoding: string | undefined, method: "write" | "end"): Buffer | string {
    if (!encoding || encoding === "buffer") return toBuffer(bytes);
    this.#decoder ??= new StringDecoder(encoding as BufferEncoding);
    return this.#decoder[method](toBuffer(bytes));
  }

  update(data: Data, inputEncoding?: string, outputEncoding?: string): Buffer | string {
    return this.#give(this.#unfinished().update(toBuffer(data, inputEncoding)), outputEncoding, "write");
  }

  final(encoding?: string): Buffer | string {
    const mode = this.#unfinished();
    this.#mode = undefined;
    return this.#give(mode.final(), encoding, "end");
  }

  setAutoPadding(pads = true): this {
    this.#parameters.pads = pads;
    return this;
  }

  setAAD(data: Data): this {
    this.#parameters.associated = Buffer.concat([this.#parameters.associated, toBuffer(data)]);
    return this;
  }

  getAuthTag(): Buffer {
    if (!this.#parameters.tag) throw coded(new Error("Invalid state for operation getAuthTag"), "ERR_CRYPTO_INVALID_STATE");
    return toBuffer(this.#parameters.tag);
  }

  setAuthTag(data: Data, encoding?: string): this {
    const tag = toBuffer(data, encoding);
    if (!this.#tagLengths.includes(tag.length)) {
      throw coded(new TypeError(`Invalid authentication tag length: ${tag.length}`), "ERR_CRYPTO_INVALID_AUTH_TAG");
    }
    Object.assign(this.#parameters, { tag, tagLength: tag.length });
    return this;
  }

  override _transform(chunk: Buffer, _: string, done: TransformCallback): void {
    done(null, this.update(chunk));
  }

  override _flush(done: TransformCallback): void {
    try {
      this.push(this.final());
    } catch (error) {
      return done(error as Error);
    }
    done();
  }
}

export class Decipheriv extends Cipheriv {}

export function createCipheriv(...args: ConstructorParameters<typeof Cipheriv>): Cipheriv {
  return new Cipheriv(...args);
}

export function createDecipheriv(...args: ConstructorParameters<typeof Cipheriv>): Decipheriv {
  return new Decipheriv(...args);
}

export function getCiphers(): string[] {
  return [...CIPHERS.keys()];
}
