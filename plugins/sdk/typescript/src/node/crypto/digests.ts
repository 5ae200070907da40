/** Hashes and HMACs. */

import { Transform, type TransformCallback } from "node:stream";
import { blake2b, blake2s } from "@noble/hashes/blake2.js";
import { hmac } from "@noble/hashes/hmac.js";
import { md5, ripemd160, sha1 } from "@noble/hashes/legacy.js";
import { sha224, sha256, sha384, sha512, sha512_224, sha512_256 } from "@noble/hashes/sha2.js";
import { sha3_224, sha3_256, sha3_384, sha3_512 } from "@noble/hashes/sha3.js";
import type { CHash } from "@noble/hashes/utils.js";
import { type Data, coded, encoded, toBuffer } from "../common.ts";
import { Gathering, type State } from "./gathering.ts";
import { type Secret, secretBytes } from "./keys.ts";

/** By OpenSSL's names. */
export const DIGESTS: Record<string, CHash> = {
  md5, ripemd160, sha1, sha224, sha256, sha384, sha512,
  "sha512-224": sha512_224, "sha512-256": sha512_256,
  "sha3-224": sha3_224, "sha3-256": sha3_256, "sha3-384": sha3_384, "sha3-512": sha3_512,
  blake2b512: blake2b, blake2s256: blake2s,
};

export function digestName(algorithm: string): string {
  const name = String(algorithm).toLowerCase().replace(/^rsa-|withrsaencryption$/, "").replace(/^sha-/, "sha").replace("/", "-");
  if (Object.hasOwn(DIGESTS, name)) return name;
  throw coded(new Error(`Digest method not supported: ${algorithm}. A plugin has ${Object.keys(DIGESTS).join(", ")}`), "ERR_CRYPTO_INVALID_DIGEST");
}

export function digestOf(algorithm: string): CHash {
  return DIGESTS[digestName(algorithm)] as CHash;
}

function begin(algorithm: string): State {
  const name = digestName(algorithm);
  return /^sha(1|256|384|512)$/.test(name) ? new Gathering(name.replace("sha", "SHA-"), digestOf(name)) : digestOf(name).create();
}

export class Hash extends Transform {
  #state: State | undefined;

  constructor(state: State) {
    super();
    this.#state = state;
  }

  #unfinished(): State {
    if (!this.#state) throw coded(new Error("Digest already called"), "ERR_CRYPTO_HASH_FINALIZED");
    return this.#state;
  }

  update(data: Data, encoding?: string): this {
    this.#unfinished().update(toBuffer(data, encoding));
    return this;
  }

  digest(encoding?: string): Buffer | string {
    const state = this.#unfinished();
    // A hash that was used as a stream can still be asked.
    if (!this.writableEnded) this.#state = undefined;
    return encoded(state.clone().digest(), encoding);
  }

  copy(): Hash {
    return new Hash(this.#unfinished().clone());
  }

  override _transform(chunk: Buffer, _: string, done: TransformCallback): void {
    this.update(chunk);
    done();
  }

  override _flush(done: TransformCallback): void {
    done(null, toBuffer(this.#unfinished().clone().digest()));
  }
}

export class Hmac extends Hash {}

export function createHash(algorithm: string): Hash {
  return new Hash(begin(algorithm));
}

export function createHmac(algorithm: string, key: Secret): Hmac {
  return new Hmac(hmac.create(digestOf(algorithm), secretBytes(key)));
}

export function hash(algorithm: string, data: Data, encoding = "hex"): Buffer | string {
  const state = begin(algorithm);
  state.update(toBuffer(data));
  return encoded(state.digest(), encoding);
}

export function getHashes(): string[] {
  return Object.keys(DIGESTS);
}
