import { equalBytes } from "@noble/ciphers/utils.js";
import { type Data, coded, toBuffer, withCallback } from "../common.ts";
import { hkdfSync, pbkdf2Sync, scryptSync } from "../crypto/derive.ts";

export { Cipheriv, Decipheriv, createCipheriv, createDecipheriv, getCiphers } from "../crypto/ciphers.ts";
export { Hash, Hmac, createHash, createHmac, getHashes, hash } from "../crypto/digests.ts";
export { KeyObject, createPrivateKey, createPublicKey, createSecretKey } from "../crypto/keys.ts";
export { getRandomValues, randomBytes, randomFill, randomFillSync, randomInt, randomUUID } from "../crypto/random.ts";
export { randomBytes as pseudoRandomBytes } from "../crypto/random.ts";
export { Signing as Sign, Signing as Verify, createSigning as createSign, createSigning as createVerify } from "../crypto/signatures.ts";
export { constants, sign, verify } from "../crypto/signatures.ts";
export { hkdfSync, pbkdf2Sync, scryptSync };

export const hkdf = withCallback(hkdfSync);
export const pbkdf2 = withCallback(pbkdf2Sync);
export const scrypt = withCallback(scryptSync);
export const webcrypto = crypto;
export const { subtle } = crypto;

export function getFips(): number {
  return 0;
}

export function timingSafeEqual(a: Exclude<Data, string>, b: Exclude<Data, string>): boolean {
  if (typeof a === "string" || typeof b === "string") throw coded(new TypeError("Both arguments must be bytes"), "ERR_INVALID_ARG_TYPE");
  if (a.byteLength !== b.byteLength) {
    throw coded(new RangeError("Input buffers must have the same byte length"), "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH");
  }
  return equalBytes(toBuffer(a), toBuffer(b));
}
