import crypto from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { outcome } from "../seeded.js";

const HASHES = ["md5", "sha1", "SHA256", "sha224", "sha384", "sha-512", "sha512-256", "sha3-256", "ripemd160", "blake2b512", "RSA-SHA256"];

export function hashes({ bytes, pieces, below, pick }) {
  return HASHES.map((name) => {
    const parts = pieces(bytes(below(300)), 100);
    const digests = [crypto.createHash(name), crypto.createHmac(name, bytes(below(200)))];
    return digests.map((digest) => parts.reduce((each, part) => each.update(part), digest).digest(pick(["hex", "base64", "base64url"])));
  });
}

export async function hashObjects() {
  const first = crypto.createHash("sha1").update("é", "latin1");
  const copy = first.copy().update("more");
  const streamed = await buffer(Readable.from(["a", "b"]).pipe(crypto.createHash("md5")));
  return [first.digest(), copy.digest("hex"), outcome(() => first.digest()), streamed, "failed" in outcome(() => crypto.createHash("none"))];
}

export async function derivedKeys({ bytes }) {
  const [password, salt] = [bytes(9), bytes(8)];
  const keys = [
    crypto.pbkdf2Sync(password, salt, 5, 40, "sha256"),
    await promisify(crypto.pbkdf2)("password", "salt", 2, 20, "sha1"),
    crypto.scryptSync(password, salt, 16, { N: 16, r: 1 }),
    Buffer.from(crypto.hkdfSync("sha512", password, salt, "info", 70)),
  ];
  return keys.map((key) => key.toString("hex"));
}

export function ciphers({ many, bytes, pieces, below, pick }) {
  return many(30, () => {
    const name = pick(["aes-128-cbc", "aes-256-cbc", "aes-192-ctr", "aes-128-ecb", "aes-256-gcm", "chacha20-poly1305"]);
    const isAuthenticated = /gcm|poly/.test(name);
    const key = bytes((/-(\d+)-/.exec(name)?.[1] ?? 256) / 8);
    const iv = name.endsWith("ecb") ? null : bytes(isAuthenticated ? 12 : 16);
    const run = (cipher, input) => [...pieces(input, 40).map((piece) => cipher.update(piece)), cipher.final()];
    const cipher = crypto.createCipheriv(name, key, iv);
    const decipher = crypto.createDecipheriv(name, key, iv);
    if (isAuthenticated) for (const each of [cipher, decipher]) each.setAAD(Buffer.from("header"));
    const sealed = run(cipher, bytes(pick([0, 16, 32, below(100)])));
    const tag = isAuthenticated ? cipher.getAuthTag() : undefined;
    if (tag) decipher.setAuthTag(tag);
    return [name, sealed.map((part) => part.toString("hex")), tag?.toString("hex"), Buffer.concat(run(decipher, Buffer.concat(sealed))).toString("hex")];
  });
}

export function cipherFaults() {
  const [key, iv] = [Buffer.alloc(32, 1), Buffer.alloc(16, 2)];
  const cipher = crypto.createCipheriv("aes-256-cbc", key, iv);
  const sealed = cipher.update("a secret of some length", "utf8", "base64") + cipher.final("base64");
  const open = (decipher) => outcome(() => decipher.update(sealed, "base64", "utf8") + decipher.final("utf8"));
  return [
    sealed,
    open(crypto.createDecipheriv("aes-256-cbc", key, iv)),
    open(crypto.createDecipheriv("aes-256-cbc", Buffer.alloc(32), iv)),
    open(crypto.createDecipheriv("aes-256-gcm", key, iv).setAuthTag(Buffer.alloc(16))),
    open(crypto.createDecipheriv("aes-256-gcm", key, iv)),
    outcome(() => crypto.createCipheriv("aes-256-cbc", iv, iv)),
    outcome(() => crypto.createCipheriv("aes-256-cbc", key, key)),
    outcome(() => crypto.createCipheriv("none", key, iv)),
  ];
}

/** `keys` has the texts of PEM files, which OpenSSL made. */
export function keyForms({ keys }) {
  const described = (key) => [key.type, key.asymmetricKeyType, key.asymmetricKeyDetails, key.export({ format: "jwk" })];
  const forms = Object.values(keys).map((pem) => {
    const key = crypto.createPublicKey(pem);
    const again = crypto.createPublicKey({ key: key.export({ format: "jwk" }), format: "jwk" });
    return [described(key), again.equals(key), pem.includes("PRIVATE") && described(crypto.createPrivateKey(pem))];
  });
  return [forms, "failed" in outcome(() => crypto.createPrivateKey("no key")), crypto.createSecretKey("abc").export()];
}

function schemes({ rsa, ec, ed25519 }) {
  const pss = { key: rsa, padding: crypto.constants.RSA_PKCS1_PSS_PADDING };
  return [["sha256", rsa], ["sha512", pss], ["sha256", ec], ["sha512", { key: ec, dsaEncoding: "ieee-p1363" }], [null, ed25519]];
}

/** Some signatures are random, so each side checks those that the other has made, which come as `signatures`. */
export function signing({ keys, signatures }) {
  const message = Buffer.from("message");
  if (!signatures) return schemes(keys).map(([hash, key]) => crypto.sign(hash, message, key).toString("hex"));
  return schemes(keys).map(([hash, key], index) => {
    const signature = Buffer.from(signatures[index], "hex");
    const pairs = [[message, signature], [Buffer.from("other"), signature], [message, message]];
    return pairs.map(([data, claimed]) => crypto.verify(hash, data, key, claimed));
  });
}

export async function randomness() {
  const words = crypto.randomFillSync(new Uint32Array(6), 1, 4);
  const large = await promisify(crypto.randomBytes)(70_000);
  const drawn = new Set(Array.from({ length: 200 }, () => crypto.randomInt(-1, 2)));
  const equal = [[large, large], [Buffer.of(1), Buffer.of(2)], [large, words]].map((pair) => outcome(() => crypto.timingSafeEqual(...pair)));
  return [[...words].map(Boolean), large.length, large.subarray(-16).some(Boolean), [...drawn].sort(), outcome(() => crypto.randomInt(0)), equal];
}
