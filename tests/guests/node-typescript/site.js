// The site that the cases of HTTP talk to: node site.js CERTIFICATE KEY. It logs its two origins.

import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import zlib from "node:zlib";

const TEXT = "The quick brown fox, déjà vu. ".repeat(20);
const PACKERS = { gzip: zlib.gzipSync, deflate: zlib.deflateSync, raw: zlib.deflateRawSync, br: zlib.brotliCompressSync, other: (text) => text };

/** Bytes that do not compress, so that they arrive in many parts. */
const LARGE = Buffer.concat(Array.from({ length: 10_000 }, (_, index) => createHash("sha256").update(String(index)).digest()));

function packed(response, codings, body) {
  response.writeHead(200, { "content-encoding": codings.map((coding) => (coding === "raw" ? "deflate" : coding)).join(", ") });
  response.end(codings.reduce((bytes, coding) => PACKERS[coding](bytes), body));
}

const ROUTES = {
  async echo(request, response) {
    const { method, url, headers } = request;
    const body = await buffer(request);
    const type = headers["content-type"];
    const text = type?.startsWith("multipart/") ? [...(await new Response(body, { headers }).formData())] : body.toString();
    const parts = Array.isArray(text) ? await Promise.all(text.map(async ([name, part]) => [name, part.name, await (part.text?.() ?? part)])) : text;
    const { authorization, cookie, "x-mine": mine } = headers;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ method, url, authorization, cookie, mine, type: type?.replace(/; ?boundary.*/, ""), body: parts }));
  },
  accepts: ({ headers }, response) => response.end(`${headers.accept} ${headers["accept-encoding"]?.match(/gzip|identity/)}`),
  status: (_, response, status) => response.writeHead(Number(status), { "content-type": "text/plain" }).end(`status ${status}`),
  redirect: ({ url }, response, status) => response.writeHead(Number(status), { location: new URL(url, "http://a").searchParams.get("to") }).end(),
  loop: (_, response) => response.writeHead(302, { location: "/loop" }).end(),
  repeated: (_, response) => response.writeHead(200, { "set-cookie": ["a=1", "b=2"], "x-list": ["one", "two"], etag: ["first", "second"] }).end(),
  packed: (_, response, ...codings) => packed(response, codings, TEXT),
  large: (_, response, ...codings) => packed(response, codings, LARGE),
  empty: (_, response, coding) => response.writeHead(200, { "content-encoding": coding }).end(),
  corrupt: (_, response) => response.writeHead(200, { "content-encoding": "gzip" }).end(TEXT),
  cut: (_, response) => response.writeHead(200, { "content-length": 100 }).write("part", () => setTimeout(() => response.destroy(), 5)),
  hangup: (request) => request.socket.destroy(),
  endless: (_, response) => response.write("begun"),
  silent: () => undefined,
};

function route(request, response) {
  const [name, ...rest] = request.url.replace(/\?.*/, "").split("/").slice(1);
  if (name in ROUTES) ROUTES[name](request, response, ...rest);
  else response.writeHead(404).end(`nothing at ${request.url}`);
}

const [cert, key] = process.argv.slice(2).map((file) => readFileSync(file));
const servers = [http.createServer(route), https.createServer({ cert, key }, route)];
await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
const [plain, secure] = servers.map((server) => server.address().port);
console.error(`serving http://127.0.0.1:${plain} https://localhost:${secure}`);
