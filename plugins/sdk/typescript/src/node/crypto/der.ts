/** Reads keys out of PEM and DER, as JSON Web Keys. */

import { Buffer } from "node:buffer";
import { ed25519 } from "@noble/curves/ed25519.js";
import { p256, p384, p521 } from "@noble/curves/nist.js";
import { secp256k1 } from "@noble/curves/secp256k1.js";

export type Jwk = Record<string, string | undefined>;

/** By their names in a JWK, with OpenSSL's name and the object identifier. */
export const CURVES = {
  "P-256": { curve: p256, name: "prime256v1", oid: "2a8648ce3d030107" },
  "P-384": { curve: p384, name: "secp384r1", oid: "2b81040022" },
  "P-521": { curve: p521, name: "secp521r1", oid: "2b81040023" },
  secp256k1: { curve: secp256k1, name: "secp256k1", oid: "2b8104000a" },
};

const RSA = "2a864886f70d010101";
const EC = "2a8648ce3d0201";
const ED25519 = "2b6570";
const [INTEGER, BIT_STRING, OCTET_STRING, SEQUENCE, FIRST_OPTIONAL, SECOND_OPTIONAL] = [0x02, 0x03, 0x04, 0x30, 0xa0, 0xa1];

interface Element {
  tag: number;
  content: Buffer;
}

function elements(bytes: Buffer): Element[] {
  const found = [];
  for (let at = 0; at < bytes.length; ) {
    const first = bytes.readUInt8(at + 1);
    const lengthBytes = first > 0x80 ? first - 0x80 : 0;
    const start = at + 2 + lengthBytes;
    const end = start + (lengthBytes ? bytes.readUIntBE(at + 2, lengthBytes) : first);
    if (end > bytes.length) throw new Error("it is cut short");
    found.push({ tag: bytes.readUInt8(at), content: bytes.subarray(start, end) });
    at = end;
  }
  return found;
}

function content(element: Element | undefined, tag: number): Buffer {
  if (element?.tag !== tag) throw new Error("it is not a key in a known form");
  return element.content;
}

function members(element: Element | undefined): Element[] {
  return elements(content(element, SEQUENCE));
}

function text(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("base64url");
}

function rsaKey(numbers: Element[]): Jwk {
  const names = ["n", "e", "d", "p", "q", "dp", "dq", "qi"];
  const unsigned = numbers.map((number) => content(number, INTEGER)).map((bytes) => (bytes[0] === 0 ? bytes.subarray(1) : bytes));
  return { kty: "RSA", ...Object.fromEntries(unsigned.map((bytes, index) => [names[index], text(bytes)])) };
}

function curveOf(identifier: Element | undefined): keyof typeof CURVES {
  const found = Object.entries(CURVES).find(([, { oid }]) => oid === identifier?.content.toString("hex"));
  if (!found) throw new Error(`its curve is none of ${Object.keys(CURVES).join(", ")}`);
  return found[0] as keyof typeof CURVES;
}

function ecKey(crv: keyof typeof CURVES, encoded: Uint8Array): Jwk {
  const point = encoded[0] === 4 ? encoded : CURVES[crv].curve.Point.fromBytes(encoded).toBytes(false);
  const middle = (point.length + 1) / 2;
  return { kty: "EC", crv, x: text(point.subarray(1, middle)), y: text(point.subarray(middle)) };
}

/** SEC 1. Within PKCS #8 the curve is named outside it. */
function ecPrivateKey([, secret, ...optional]: Element[], named?: Element): Jwk {
  const tagged = (tag: number): Element | undefined => elements(optional.find((part) => part.tag === tag)?.content ?? Buffer.of())[0];
  const [curve, point] = [tagged(FIRST_OPTIONAL), tagged(SECOND_OPTIONAL)];
  const crv = curveOf(named ?? curve);
  const d = content(secret, OCTET_STRING);
  return { ...ecKey(crv, point?.content.subarray(1) ?? CURVES[crv].curve.getPublicKey(d, false)), d: text(d) };
}

function algorithmOf(identifier: Element | undefined): [oid: string, parameters: Element | undefined] {
  const [name, parameters] = members(identifier);
  const oid = name?.content.toString("hex") ?? "";
  if (![RSA, EC, ED25519].includes(oid)) throw new Error("it is encrypted, or is no RSA, EC or Ed25519 key");
  return [oid, parameters];
}

function spki([identifier, bits]: Element[]): Jwk {
  const [oid, parameters] = algorithmOf(identifier);
  const key = content(bits, BIT_STRING).subarray(1);
  if (oid === RSA) return rsaKey(members(elements(key)[0]));
  return oid === EC ? ecKey(curveOf(parameters), key) : { kty: "OKP", crv: "Ed25519", x: text(key) };
}

function pkcs8([, identifier, octets]: Element[]): Jwk {
  const [oid, parameters] = algorithmOf(identifier);
  const [key] = elements(content(octets, OCTET_STRING));
  if (oid === RSA) return rsaKey(members(key).slice(1));
  if (oid === EC) return ecPrivateKey(members(key), parameters);
  const seed = content(key, OCTET_STRING);
  return { kty: "OKP", crv: "Ed25519", x: text(ed25519.getPublicKey(seed)), d: text(seed) };
}

/** The forms are told apart by their first members, so neither a label nor the option `type` is needed. */
export function fromDer(der: Buffer): Jwk {
  const parts = members(elements(der)[0]);
  const [first, second] = parts;
  if (first?.tag === SEQUENCE && second?.tag === SEQUENCE) {
    const certificate = members(first).filter(({ tag }) => tag !== FIRST_OPTIONAL);
    return spki(members(certificate[5]));
  }
  if (first?.tag === SEQUENCE) return spki(parts);
  if (second?.tag === SEQUENCE) return pkcs8(parts);
  if (second?.tag === OCTET_STRING) return ecPrivateKey(parts);
  return rsaKey(parts.length > 2 ? parts.slice(1) : parts);
}

export function fromPem(pem: string, label: RegExp): Jwk {
  const blocks = [...pem.matchAll(/-----BEGIN ([A-Z ]+)-----([^-]*)-----END \1-----/g)];
  const body = blocks.find(([, name = ""]) => label.test(name))?.[2];
  if (body === undefined) throw new Error("it has no such PEM block, or an encrypted one");
  return fromDer(Buffer.from(body, "base64"));
}
