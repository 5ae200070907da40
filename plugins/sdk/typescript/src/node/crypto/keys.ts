/** `KeyObject`, which holds a JSON Web Key. */

import { Buffer } from "node:buffer";
import { equalBytes } from "@noble/ciphers/utils.js";
import { type Data, coded, toBuffer } from "../common.ts";
import { CURVES, type Jwk, fromDer, fromPem } from "./der.ts";

export type Secret = Data | KeyObject;
export type Key = Data | KeyObject | { key: Data | KeyObject | Jwk; format?: string; encoding?: string };

const KEY_TYPES: Record<string, string> = { RSA: "rsa", EC: "ec", OKP: "ed25519" };
const PUBLIC_MEMBERS = ["kty", "crv", "n", "e", "x", "y"];

export function bytesOf(member: string | undefined): Buffer {
  return Buffer.from(member ?? "", "base64url");
}

export function numberOf(member: string | undefined): bigint {
  return BigInt(`0x0${bytesOf(member).toString("hex")}`);
}

export class KeyObject {
  readonly #jwk: Jwk;

  constructor(jwk: Jwk) {
    this.#jwk = jwk;
  }

  get [Symbol.toStringTag](): string {
    return "KeyObject";
  }

  get type(): "secret" | "public" | "private" {
    if (this.#jwk.kty === "oct") return "secret";
    return this.#jwk.d ? "private" : "public";
  }

  get symmetricKeySize(): number | undefined {
    return this.type === "secret" ? bytesOf(this.#jwk.k).length : undefined;
  }

  get asymmetricKeyType(): string | undefined {
    return KEY_TYPES[this.#jwk.kty ?? ""];
  }

  get asymmetricKeyDetails(): object | undefined {
    const { kty, n, e, crv } = this.#jwk;
    if (kty === "RSA") return { modulusLength: numberOf(n).toString(2).length, publicExponent: numberOf(e) };
    if (kty === "EC") return { namedCurve: CURVES[crv as keyof typeof CURVES].name };
    return kty === "OKP" ? {} : undefined;
  }

  export(options?: { format?: string }): Jwk | Buffer {
    if (options?.format === "jwk") return { ...this.#jwk };
    if (this.type === "secret") return bytesOf(this.#jwk.k);
    throw coded(new Error('A plugin can export a public or private key only with the format "jwk"'), "ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS");
  }

  equals(other: KeyObject): boolean {
    const [own, others] = [this, other].map((key) => Buffer.from(Object.entries(key.#jwk).sort().join()));
    return equalBytes(own as Buffer, others as Buffer);
  }
}

export function jwkOf(key: KeyObject): Jwk {
  return key.export({ format: "jwk" }) as Jwk;
}

function wrongType(key: KeyObject, wanted: string): Error {
  return coded(new TypeError(`Invalid key object type ${key.type}, expected ${wanted}.`), "ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE");
}

export function secretBytes(key: Secret): Buffer {
  if (!(key instanceof KeyObject)) return toBuffer(key, "utf8", "key");
  if (key.type !== "secret") throw wrongType(key, "secret");
  return key.export() as Buffer;
}

export function createSecretKey(key: Data, encoding?: string): KeyObject {
  return new KeyObject({ kty: "oct", k: toBuffer(key, encoding, "key").toString("base64url") });
}

function checked(jwk: Jwk): Jwk {
  const { kty, crv = "", n, e, x, y } = jwk;
  const isKnown = { RSA: n && e, EC: Object.hasOwn(CURVES, crv) && x && y, OKP: crv === "Ed25519" && x }[kty as string];
  if (!isKnown) throw new Error("it is no RSA, EC or Ed25519 key");
  return Object.fromEntries(Object.entries(jwk).filter(([name]) => [...PUBLIC_MEMBERS, "d", "p", "q", "dp", "dq", "qi"].includes(name)));
}

function read(given: Key, label: RegExp): KeyObject {
  const { key, format = "pem", encoding } = typeof given === "object" && "key" in given ? given : { key: given };
  if (key instanceof KeyObject) return key;
  const bytes = format === "jwk" ? undefined : toBuffer(key as Data, encoding, "key");
  try {
    if (!bytes) return new KeyObject(checked(key as Jwk));
    return new KeyObject(checked(format === "der" ? fromDer(bytes) : fromPem(bytes.toString(), label)));
  } catch (cause) {
    throw coded(new Error(`The key cannot be read: ${(cause as Error).message}`), "ERR_OSSL_UNSUPPORTED");
  }
}

export function createPrivateKey(given: Key): KeyObject {
  const key = read(given, /PRIVATE KEY$/);
  if (key.type !== "private") throw wrongType(key, "private");
  return key;
}

export function createPublicKey(given: Key): KeyObject {
  const key = read(given, /KEY$|^CERTIFICATE$/);
  if (key.type === "secret") throw wrongType(key, "private or public");
  return new KeyObject(Object.fromEntries(Object.entries(jwkOf(key)).filter(([name]) => PUBLIC_MEMBERS.includes(name))));
}
