// The web's APIs, of which the engine itself has only a few.

import { outcome } from "../seeded.js";

const hex = (bytes) => Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
const bytesOf = (digits) => Uint8Array.from(digits.match(/../g), (pair) => parseInt(pair, 16));
const TEXT = "Ünïcödé, 日本語 and 🦀.";

async function nameOfFailure(work) {
  try {
    await work();
    return "nothing";
  } catch (error) {
    return error.name;
  }
}

async function chunksOf(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}

function through(bytes, ...transforms) {
  return new Response(transforms.reduce((stream, transform) => stream.pipeThrough(transform), new Blob([bytes]).stream()));
}

export async function encodings() {
  const samples = { latin1: "80e9ff", "koi8-r": "f0d2c9", shift_jis: "93fa967b", gbk: "d6d0cec4", big5: "a4a4a4e5", "euc-kr": "c7d1b1db", "utf-16le": "3dd8a9dc", "utf-16be": "00e9", "utf-8": "efbbbf41ff" };
  const inParts = new TextDecoder("shift_jis");
  const encoded = await chunksOf(ReadableStream.from(["a\ud83e", "\udd80"]).pipeThrough(new TextEncoderStream()));
  return [
    Object.entries(samples).map(([label, digits]) => [new TextDecoder(label).encoding, new TextDecoder(label).decode(bytesOf(digits))]),
    inParts.decode(bytesOf("93"), { stream: true }) + inParts.decode(bytesOf("fa")),
    await nameOfFailure(() => new TextDecoder("no-such")),
    await nameOfFailure(() => new TextDecoder("utf-8", { fatal: true }).decode(bytesOf("ff"))),
    encoded.map(hex).join(""),
    (await chunksOf(ReadableStream.from([bytesOf("f09f"), bytesOf("a680")]).pipeThrough(new TextDecoderStream()))).join(""),
  ];
}

export async function blobsAndForms() {
  const blob = new Blob([TEXT, bytesOf("00ff"), new Blob(["!"])], { type: "Text/Plain" });
  const form = new FormData();
  form.append("a", "1\n2");
  form.append('na"me', new File([blob], "ü.bin", { type: "image/png" }));
  form.append("a", blob);
  form.set("b", 3);
  const read = await new Response(form).formData();
  const describe = async ([name, value]) => [name, typeof value === "string" ? value : [value.name, value.type, hex(await value.arrayBuffer())]];
  return [
    [blob.size, blob.type, await blob.slice(2, -3).text(), hex(await blob.bytes()), String(blob), String(form)],
    await Promise.all([...read].map(describe)),
    [...(await new Response(new URLSearchParams({ q: "a b&é" })).formData())],
    await nameOfFailure(() => new Response("--x\r\nbroken", { headers: { "content-type": "multipart/form-data; boundary=x" } }).formData()),
    await (await fetch(URL.createObjectURL(blob))).text(),
  ];
}

/** Each form is written and read back, whole and then cut short. */
export async function seededForms({ below, bytes, many, text }) {
  const parts = ["a", "é", "🦀", " ", '"', ";", "=", "--", "\r\n", "name="];
  const describe = async ([name, value]) => [name, typeof value === "string" ? value : [value.name, hex(await value.arrayBuffer())]];
  const answers = [];
  for (const size of many(60, () => 1 + below(4))) {
    const form = new FormData();
    for (const name of many(size, () => `n${text(parts, 4)}`)) {
      form.append(name, below(2) ? text(parts, 8) : new File([bytes(below(200))], `f${text(parts, 3)}`));
    }
    const written = new Response(form);
    const body = await written.bytes();
    const read = (part) => new Response(part, { headers: written.headers }).formData();
    const cut = body.subarray(0, below(40) + body.length - 48);
    answers.push(await Promise.all([...(await read(body))].map(describe)), await nameOfFailure(() => read(cut)));
  }
  return answers;
}

export async function bodies() {
  const request = new Request("https://example.com/a/../b#c", { method: "post", body: TEXT, redirect: "manual", credentials: "omit" });
  const clone = request.clone();
  const moved = new Request(request, { headers: { "X-A": "1" } });
  const response = new Response(new Blob([TEXT]).stream(), { status: 201, statusText: "Made" });
  const twin = response.clone();
  const started = new Response("abc");
  const reader = started.body.getReader({ mode: "byob" });
  return [
    [moved.url, moved.method, moved.redirect, moved.credentials, [...moved.headers], request.bodyUsed, await moved.text(), await clone.text()],
    [twin.status, twin.statusText, twin.ok, twin.type, await twin.text(), await response.text(), response.bodyUsed],
    [started.bodyUsed, hex((await reader.read(new Uint8Array(2))).value), started.bodyUsed],
    [await Response.json({ a: 1 }).json(), Response.error().type, Response.redirect("https://example.com", 307).headers.get("location")],
    await Promise.all(
      [() => response.text(), () => new Request("https://a.example", { body: "x" }), () => new Response("x", { status: 204 }), () => new Response("", { status: 99 })].map(nameOfFailure),
    ),
  ];
}

export async function compression({ bytes }) {
  const noise = bytes(150_000);
  const large = new Blob([TEXT.repeat(50_000), noise]);
  const digest = async (response) => hex(await crypto.subtle.digest("SHA-256", await response.arrayBuffer()));
  const zipped = await through(TEXT, new CompressionStream("gzip")).bytes();
  const unzip = (packed) => through(packed, new DecompressionStream("gzip")).text();
  return [
    await Promise.all(["gzip", "deflate", "deflate-raw"].map((format) => digest(through(large, new CompressionStream(format), new DecompressionStream(format))))),
    await unzip(bytesOf("1f8b0800000000000003cb48cdc9c9070086a6103605000000")),
    await nameOfFailure(() => unzip(zipped.subarray(0, -3))).then((name) => name !== "nothing"),
    await nameOfFailure(() => unzip(bytesOf("0102030405060708090a"))).then((name) => name !== "nothing"),
    await nameOfFailure(() => new CompressionStream("zip")),
  ];
}

export async function events() {
  const heard = [];
  const target = new EventTarget();
  const controller = new AbortController();
  const late = () => heard.push("late");
  target.addEventListener("a", (event) => heard.push(`once ${event.detail} ${event.target === target}`), { once: true });
  target.addEventListener("a", { handleEvent: (event) => event.preventDefault() }, { signal: controller.signal });
  target.addEventListener("a", () => target.removeEventListener("a", late));
  target.addEventListener("a", late);
  const dispatch = () => target.dispatchEvent(new CustomEvent("a", { detail: 7, cancelable: true }));
  const any = AbortSignal.any([controller.signal]);
  any.onabort = () => heard.push(`aborted ${any.reason.name}`);
  heard.push(dispatch());
  controller.abort();
  heard.push(dispatch());
  const timeout = AbortSignal.timeout(1);
  await new Promise((resolve) => setTimeout(resolve, 20));
  return [heard, timeout.reason.name, AbortSignal.abort(3).reason, await nameOfFailure(() => new AbortSignal())];
}

export function language() {
  const sum = (count) => (count === 0 ? 0 : count + sum(count - 1));
  const endless = () => endless() + 1;
  "a 2026-12 b".replace(/(\d+)-(\d+)/, "");
  return [
    [RegExp.$2, RegExp.lastMatch, RegExp.leftContext],
    sum(8000),
    outcome(endless),
    [new RegExp("\\p{Lu}", "u").test("É"), "é".normalize("NFD").length, structuredClone(new Map([[1, new Date(0)]])).get(1).toJSON()],
    new URL("//bücher.example/a b?é#x", "https://a.example").href,
  ];
}
