/** Keys from passwords and from other keys. */

import { hkdf } from "@noble/hashes/hkdf.js";
import { pbkdf2 } from "@noble/hashes/pbkdf2.js";
import { scrypt } from "@noble/hashes/scrypt.js";
import { type Data, toBuffer } from "../common.ts";
import { digestOf } from "./digests.ts";
import { type Secret, secretBytes } from "./keys.ts";

type ScryptOptions = Partial<Record<"N" | "r" | "p" | "cost" | "blockSize" | "parallelization", number>>;

export function pbkdf2Sync(password: Data, salt: Data, iterations: number, length: number, digest: string): Buffer {
  return toBuffer(pbkdf2(digestOf(digest), toBuffer(password), toBuffer(salt), { c: iterations, dkLen: length }));
}

export function scryptSync(password: Data, salt: Data, length: number, options: ScryptOptions = {}): Buffer {
  const { cost = 16384, blockSize = 8, parallelization = 1, N = cost, r = blockSize, p = parallelization } = options;
  return toBuffer(scrypt(toBuffer(password), toBuffer(salt), { N, r, p, dkLen: length }));
}

export function hkdfSync(digest: string, key: Secret, salt: Data, info: Data, length: number): ArrayBuffer {
  return hkdf(digestOf(digest), secretBytes(key), toBuffer(salt), toBuffer(info), length).slice().buffer;
}
