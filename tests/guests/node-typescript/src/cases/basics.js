import assert from "node:assert/strict";
import EventEmitter, { on, once } from "events";
import { createRequire } from "node:module";
import { isIP } from "node:net";
import os from "node:os";
import path from "node:path";
import querystring from "node:querystring";
import { createInterface } from "node:readline";
import Stream, { PassThrough, Readable, Transform, Writable } from "node:stream";
import { text as textOf } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import url from "node:url";
import util from "node:util";
import { outcome } from "../seeded.js";

const require = createRequire(import.meta.url);

const ENCODINGS = ["utf8", "UTF-8", "utf16le", "latin1", "ascii", "hex", "base64", "base64url"];
const CHARACTERS = ["a", "Z", "0", "f", "é", "€", "😀", "\ufeff", "\ud800", "\0", " ", "\n"];
const DIGITS = ["A", "b", "9", "+", "/", "-", "_", "=", " ", "\n", "QUJD"];

export function bufferToText({ many, bytes, below, pick }) {
  return many(300, () => Buffer.from(bytes(below(12))).toString(pick(ENCODINGS), pick([undefined, -1, 0, 2]), pick([undefined, -1, 5, 99])));
}

export function bufferFromText({ many, text, pick }) {
  return many(300, () => {
    const encoding = pick(ENCODINGS);
    const given = text(encoding.startsWith("base64") ? DIGITS : encoding === "hex" ? ["a", "0", "F", "9"] : CHARACTERS, 8);
    return [given, encoding, [...Buffer.from(given, encoding)]];
  });
}

export function bufferWrites({ many, text, pick, below }) {
  return many(200, () => {
    const buffer = Buffer.alloc(8, ".");
    const given = text(CHARACTERS, 5);
    const encoding = pick(["utf8", "utf16le", "latin1"]);
    const written = buffer.write(given, ...pick([[], [below(9)], [below(4), below(5)]]), encoding);
    return [written, buffer.toString("hex"), Buffer.byteLength(given, encoding), buffer.indexOf(".")];
  });
}

export function bufferAsBytes() {
  const buffer = Buffer.concat([Buffer.from([1, 2]), new Uint8Array(8)]);
  buffer.writeBigUInt64LE(2n ** 63n, 2);
  const shared = buffer.subarray(1, 3).fill(7);
  const kinds = [Buffer.isBuffer(shared), shared instanceof Uint8Array, Buffer.isBuffer(new Uint8Array()), require("buffer").Buffer === Buffer];
  const texts = [util.inspect(shared), `${Buffer.from("é")}`, new TextDecoder().decode(shared)];
  return [buffer, buffer.readBigInt64LE(2), buffer.readUInt16BE(0), kinds, texts];
}

export function decodingInPieces({ many, text, pieces, pick }) {
  return many(60, () => {
    const encoding = pick(["utf8", "utf16le", "base64", "hex"]);
    const decoder = new StringDecoder(encoding);
    return pieces(Buffer.from(text(CHARACTERS.slice(0, 7), 8)), 3).map((piece) => decoder.write(piece)).join("") + decoder.end();
  });
}

export function paths({ many, text }) {
  return many(100, () => {
    const [a, b] = many(2, () => text(["/", "/", "..", ".", "a", "b.txt", "\\", "C:"], 6));
    const both = [path, path.win32].map((kind) => [kind.join(a, b), kind.normalize(a), kind.parse(a), kind.isAbsolute(a), kind.dirname(b)]);
    return [a, b, both[0], both[1][3], path.resolve("/x", a, b), path.relative(`/${a}`, `/${b}`)];
  });
}

export function urls() {
  const texts = ["https://u:p@Example.com:8080/a/../b c?x=1&x=2&y#z", "/just/a/path?q", "mailto:a@b.c", "http://[::1]:80/"];
  const file = url.pathToFileURL("/a b/#?%.txt");
  const options = url.urlToHttpOptions(new URL(texts[0]));
  return [
    texts.map((text) => [{ ...url.parse(text, true) }, url.format(url.parse(text)), url.resolve(text, "../c?d")]),
    [file.href, url.fileURLToPath(file), url.format({ protocol: "https", host: "a", pathname: "b", query: { c: [1, 2] } })],
    [options.auth, options.path, options.port, url.format(new URL(texts[0]), { fragment: false })],
    [url.domainToASCII("bücher.example"), URL.canParse("no"), ["::1", "1.2.3.4", "1.2.3"].map(isIP)],
  ];
}

export function queries({ many, text }) {
  return many(100, () => {
    const parsed = querystring.parse(text(["a", "b", "=", "&", "+", "%20", "%", "%C3%A9", "%FF", "é"], 9));
    return [parsed, querystring.stringify(parsed)];
  });
}

export function formatting() {
  const cycle = { list: [1, "two", [3n, [[4]]]], map: new Map([[{}, new Set([null])]]), when: new Date(0), run() {} };
  cycle.cycle = cycle;
  class Point {
    x = 1;
  }
  const custom = { [util.inspect.custom]: () => "custom" };
  const formatted = util.format("%s %d %j %o %%", "a", "1.5", { b: 1 }, "c", new Point(), custom);
  return [util.inspect(cycle), formatted, util.inspect(new Uint16Array(30)), "é".normalize("NFD")];
}

export async function utilities() {
  const divide = util.promisify((a, b, callback) => (b ? callback(null, a / b) : callback(new RangeError("zero"))));
  const equal = [util.isDeepStrictEqual({ a: [1] }, { a: [1] }), util.isDeepStrictEqual([0], [-0])];
  const types = [util.types.isDate(new Date()), util.types.isPromise({ then() {} }), util.types.isUint8Array(Buffer.of())];
  const asserted = [outcome(() => assert.deepEqual({ a: 1 }, { a: "1" })), outcome(() => assert(1)), outcome(() => assert.throws(() => 1))];
  return [await divide(6, 3), await outcome(() => divide(1, 0)), await util.promisify(setTimeout)(1, "late"), equal, types, asserted];
}

export async function events() {
  function Old() {
    EventEmitter.call(this);
  }
  util.inherits(Old, EventEmitter);
  const emitter = new Old();
  const heard = [];
  emitter.once("a", (value) => heard.push(value)).prependListener("a", () => heard.push("first"));
  const emitted = [emitter.emit("a", 1), emitter.emit("a", 2), emitter.emit("b"), outcome(() => emitter.emit("error", new RangeError()))];
  setImmediate(() => emitter.emit("b", 3, 4));
  heard.push(await once(emitter, "b"));
  process.nextTick(() => [5, 6].forEach((value) => emitter.emit("c", value)));
  for await (const [value] of on(emitter, "c")) if (heard.push(value) && value === 6) break;
  return [heard, emitted, emitter.eventNames(), require("events") === EventEmitter, EventEmitter.once === once, new Stream() instanceof EventEmitter];
}

export async function streams() {
  const written = [];
  const upper = new Transform({ transform: (chunk, _, done) => done(null, chunk.toString().toUpperCase()) });
  const slow = new Writable({ highWaterMark: 1, write: (chunk, _, done) => setImmediate(done, written.push(`${chunk}`) && null) });
  await pipeline(Readable.from(["a", "b"]), upper, slow);
  const broken = await outcome(() => pipeline(Readable.from(["a"]), new Writable({ write: (_, __, done) => done(new RangeError()) })));
  const viaWeb = await new Response(Readable.toWeb(Readable.fromWeb(new Response("web").body))).text();
  const lines = [];
  for await (const line of createInterface({ input: Readable.from(["one\r\ntw", "o\nthree"]) })) lines.push(line);
  return [written, broken, viaWeb, lines, await textOf(new PassThrough().end("é"))];
}

export async function timers() {
  const order = [];
  await new Promise((resolve) => {
    clearTimeout(Number(setTimeout(() => order.push("cleared"), 1)));
    setImmediate(() => Promise.resolve().then(() => order.push("promise of the first")));
    setImmediate((name) => order.push(name), "second");
    process.nextTick(() => order.push("tick"));
    let turns = 0;
    const interval = setInterval(() => ++turns === 3 && resolve(clearInterval(interval)), 1);
  });
  // Many more than the instance has handles.
  const all = await Promise.all(Array.from({ length: 500 }, (_, index) => sleep(1, index)));
  const timer = setTimeout(() => undefined, 60_000).unref();
  return [order, all.length, timer.hasRef(), await outcome(() => sleep(60_000, 0, { signal: AbortSignal.abort() }))];
}

export async function aborting() {
  const controller = new AbortController();
  const either = AbortSignal.any([new AbortController().signal, controller.signal]);
  controller.abort("enough");
  let signal;
  await new WritableStream({ start: (sink) => ({ signal } = sink) }).abort("stopped");
  return [either.reason, signal.reason, outcome(() => AbortSignal.abort().throwIfAborted())];
}

export function system() {
  const [seconds, nanoseconds] = process.hrtime(process.hrtime());
  process.env.NUMBER = 5;
  const kinds = [typeof process.hrtime.bigint(), Object.prototype.toString.call(process), global === globalThis, require("node:process") === process];
  return [seconds >= 0 && nanoseconds >= 0, process.env.NUMBER, kinds, os.EOL, os.endianness(), os.constants.signals.SIGINT, process.browser];
}
