import { createHash } from "node:crypto";
import { outcome } from "../seeded.js";

const textAt = async (url, init) => (await fetch(url, init)).text();

export function compression({ origin }) {
  const paths = ["gzip", "deflate", "raw", "br", "gzip/br", "other"].map((codings) => `packed/${codings}`);
  return Promise.all([...paths, "empty/gzip", "empty/br"].map((path) => textAt(`${origin}/${path}`)));
}

export function largeBodies({ origin }) {
  const digest = async (coding) => createHash("md5").update(await (await fetch(`${origin}/large/${coding}`)).bytes()).digest("hex");
  return Promise.all(["gzip", "br"].map(digest));
}

export async function headers({ origin }) {
  const { headers } = await fetch(`${origin}/repeated`);
  const accepted = [await textAt(`${origin}/accepts`), await textAt(`${origin}/accepts`, { headers: { range: "bytes=0-" } })];
  return [headers.getSetCookie(), headers.get("x-list"), accepted];
}

export async function redirects({ origin, other }) {
  const answers = [];
  const init = { method: "POST", body: "body", headers: { authorization: "key", cookie: "c=1", "x-mine": "mine" } };
  for (const status of [301, 302, 303, 307, 308]) {
    for (const target of ["/echo#part", `${other}/echo`]) {
      const response = await fetch(`${origin}/redirect/${status}?to=${encodeURIComponent(target)}`, init);
      answers.push([response.redirected, response.url, await response.json()]);
    }
  }
  const manual = await fetch(`${origin}/redirect/302?to=/echo`, { redirect: "manual" });
  return [answers, manual.status, manual.headers.get("location"), await outcome(() => fetch(`${origin}/loop`))];
}

export async function bodies({ origin }) {
  const form = new FormData();
  form.append("file", new Blob(["contents"]), "a.txt");
  const kinds = [form, new URLSearchParams({ a: "é" }), Buffer.from("bytes").subarray(1), ReadableStream.from([Buffer.from("streamed")]), undefined];
  const sent = await Promise.all(kinds.map((body) => textAt(`${origin}/echo`, { method: "PUT", body, duplex: "half" })));
  const response = await fetch(`${origin}/status/404`);
  const copy = response.clone();
  const parts = [];
  for await (const part of copy.body.pipeThrough(new TextDecoderStream())) parts.push(part);
  const bare = [await fetch(`${origin}/packed/gzip`, { method: "HEAD" }), await fetch(`${origin}/status/204`)];
  return [sent, copy.status, copy.url, parts.join(""), await response.text(), response.bodyUsed, bare.map(({ body }) => body)];
}

export async function failures({ origin, closed }) {
  const controller = new AbortController();
  const begun = await fetch(`${origin}/endless`, { signal: controller.signal });
  controller.abort(new RangeError());
  const name = (error) => error.name;
  return [
    await begun.text().catch(() => "aborted"),
    await fetch(`${origin}/silent`, { signal: AbortSignal.timeout(5) }).catch(name),
    await textAt(`${origin}/cut`).catch(name),
    await textAt(`${origin}/corrupt`).catch(name),
    await fetch(closed).catch((error) => [error.name, error.cause.code]),
  ];
}
