/** Signatures with RSA, ECDSA and Ed25519. */

import { Buffer } from "node:buffer";
import { Writable } from "node:stream";
import { ed25519 } from "@noble/curves/ed25519.js";
import * as rsa from "micro-rsa-dsa-dh/rsa.js";
import { type Callback, type Data, coded, encoded, toBuffer, withCallback } from "../common.ts";
import { CURVES, type Jwk } from "./der.ts";
import { digestName, digestOf } from "./digests.ts";
import { type Key, bytesOf, createPrivateKey, createPublicKey, jwkOf, numberOf } from "./keys.ts";

export const constants = {
  RSA_PKCS1_PADDING: 1,
  RSA_PKCS1_PSS_PADDING: 6,
  RSA_PSS_SALTLEN_DIGEST: -1,
  RSA_PSS_SALTLEN_MAX_SIGN: -2,
  RSA_PSS_SALTLEN_AUTO: -2,
};

interface Options {
  padding?: number;
  saltLength?: number;
  dsaEncoding?: string;
}

interface Scheme {
  sign(message: Uint8Array): Uint8Array;
  verify(message: Uint8Array, signature: Uint8Array): boolean;
}

function rsaScheme(jwk: Jwk, algorithm: string, { padding, saltLength = constants.RSA_PSS_SALTLEN_AUTO }: Options): Scheme {
  const key = { n: numberOf(jwk.n), e: numberOf(jwk.e), d: numberOf(jwk.d) };
  const hash = digestOf(algorithm);
  // Left to itself, Node signs with the longest salt. Most other signers take one as long as the digest.
  const longest = Math.ceil((key.n.toString(2).length - 1) / 8) - hash.outputLen - 2;
  const salts = { [constants.RSA_PSS_SALTLEN_AUTO]: [longest, hash.outputLen], [constants.RSA_PSS_SALTLEN_DIGEST]: [hash.outputLen] };
  const signers =
    padding === constants.RSA_PKCS1_PSS_PADDING
      ? (salts[saltLength] ?? [saltLength]).map((length) => rsa.PSS(hash, rsa.mgf1(hash), length))
      : [(rsa as unknown as Record<string, rsa.Signer>)[`PKCS1_${digestName(algorithm).toUpperCase().replace("-", "_")}`]];
  const [signer] = signers;
  if (!signer) throw coded(new Error(`A plugin cannot sign ${algorithm} digests with RSA`), "ERR_CRYPTO_INVALID_DIGEST");
  return {
    sign: (message) => signer.sign(key, message),
    verify: (message, signature) => signers.some((each) => each?.verify(key, message, signature)),
  };
}

function ecScheme(jwk: Jwk, algorithm: string, { dsaEncoding }: Options): Scheme {
  const { curve } = CURVES[jwk.crv as keyof typeof CURVES];
  const hash = digestOf(algorithm);
  const options = { prehash: false, lowS: false, format: dsaEncoding === "ieee-p1363" ? "compact" : "der" } as const;
  const point = Buffer.concat([Buffer.of(4), bytesOf(jwk.x), bytesOf(jwk.y)]);
  return {
    sign: (message) => curve.sign(hash(message), bytesOf(jwk.d), options),
    verify: (message, signature) => curve.verify(signature, hash(message), point, options),
  };
}

function schemeOf(jwk: Jwk, algorithm: string | null | undefined, options: Key): Scheme {
  if (jwk.kty !== "OKP") return (jwk.kty === "RSA" ? rsaScheme : ecScheme)(jwk, algorithm ?? "sha256", options as Options);
  if (algorithm) throw coded(new Error("Ed25519 takes no digest"), "ERR_CRYPTO_UNSUPPORTED_OPERATION");
  return {
    sign: (message) => ed25519.sign(message, bytesOf(jwk.d)),
    verify: (message, signature) => ed25519.verify(signature, message, bytesOf(jwk.x), { zip215: false }),
  };
}

export function sign(algorithm: string | null, data: Data, key: Key, callback?: Callback<Buffer>): Buffer | void {
  if (callback) return withCallback(sign)(algorithm, data, key, callback);
  return toBuffer(schemeOf(jwkOf(createPrivateKey(key)), algorithm, key).sign(toBuffer(data)));
}

export function verify(algorithm: string | null, data: Data, key: Key, signature: Data, callback?: Callback<boolean>): boolean | void {
  if (callback) return withCallback(verify)(algorithm, data, key, signature, callback);
  const scheme = schemeOf(jwkOf(createPublicKey(key)), algorithm, key);
  const [message, bytes] = [toBuffer(data), toBuffer(signature)];
  try {
    return scheme.verify(message, bytes);
  } catch {
    // The libraries throw on a signature of the wrong shape.
    return false;
  }
}

/** Both `Sign` and `Verify`. */
export class Signing extends Writable {
  readonly #algorithm: string;
  readonly #chunks: Buffer[] = [];

  constructor(algorithm: string) {
    super();
    this.#algorithm = digestName(algorithm);
  }

  update(data: Data, encoding?: string): this {
    this.#chunks.push(Buffer.from(toBuffer(data, encoding)));
    return this;
  }

  sign(key: Key, encoding?: string): Buffer | string {
    return encoded(sign(this.#algorithm, Buffer.concat(this.#chunks), key) as Buffer, encoding);
  }

  verify(key: Key, signature: Data, encoding?: string): boolean {
    return verify(this.#algorithm, Buffer.concat(this.#chunks), key, toBuffer(signature, encoding)) as boolean;
  }

  override _write(chunk: Buffer, _: string, done: () => void): void {
    this.update(chunk);
    done();
  }
}

export function createSigning(algorithm: string): Signing {
  return new Signing(algorithm);
}
