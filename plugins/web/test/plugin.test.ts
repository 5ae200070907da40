import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { TestHost } from "@toolbay/sdk/testing";
import plugin from "../src/plugin.ts";

let edition = 0;

const ROUTES: Record<string, () => [type: string, body: string | Buffer]> = {
  "/docs/page": () => ["text/html", "<h1>Hi</h1><a href='next'>Next</a>"],
  "/data": () => ["application/problem+json", '{"a": "<b>"}'],
  "/latin": () => ["text/html; charset=iso-8859-1", Buffer.from("café", "latin1")],
  "/plain": () => ["text/plain", "café"],
  "/long": () => ["text/plain", `edition ${++edition}\n\n`.repeat(3000)],
  "/huge": () => ["text/plain", Buffer.alloc(5 << 20, "a")],
  "/photo": () => ["image/png", "PNG"],
};

const server = createServer(({ url = "" }, response) => {
  if (url === "/old") return response.writeHead(301, { location: "/docs/page" }).end();
  if (url === "/packed") return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("text"));
  if (url === "/strange") return response.writeHead(200, { "content-encoding": "compress" }).end("text");
  const [type, body] = ROUTES[url]?.() ?? [];
  return response.writeHead(type ? 200 : 404, { "content-type": type ?? "text/html" }).end(body);
});
await once(server.listen(0, "127.0.0.1"), "listening");
after(() => server.close().closeAllConnections());

const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const host = new TestHost(plugin, { options: { site } });
const read = async (url: string, page?: number): Promise<string> => (await host.call("fetch_page", { url, page })).text;

test("follows a redirect, and resolves links from where it ends", async () => {
  assert.equal(await read(`${site}/old`), `Page 1 of 1 of ${site}/docs/page\n\n# Hi\n\n[Next](${site}/docs/next)`);
});

test("returns JSON as it is", async () => {
  assert.equal(await read("/data"), `Page 1 of 1 of ${site}/data\n\n{"a": "<b>"}`);
});

test("reads a compressed response", async () => {
  assert.match(await read("/packed"), /\n\ntext$/);
});

test("decodes the character set that the header names, or else UTF-8", async () => {
  assert.match(await read("/latin"), /café$/);
  assert.match(await read("/plain"), /café$/);
});

test("later pages come from the same copy, and the first fetches anew", async () => {
  assert.match(await read("/long"), /^Page 1 of 2 .*edition 1\n.*again with page 2\.$/s);
  assert.match(await read("/long", 2), /^Page 2 of 2 .*edition 1\n\n$/s);
  assert.match(await read("/long"), /edition 2\n/);
});

for (const [args, message] of [
  [{ url: "/missing" }, /missing answered with status 404/],
  [{ url: "/photo" }, /is image\/png; fetch_page reads only/],
  [{ url: "/strange" }, /came compressed with compress/],
  [{ url: "/huge" }, /larger than the 4 MiB/],
  [{ url: "/data", page: 2 }, /has no page 2; the last is 1/],
  [{ url: "file:///notes.txt" }, /not an http or https URL/],
  [{ url: "http://" }, /is not a URL/],
] as const) {
  test(`explains ${JSON.stringify(args)}`, async () => {
    const { text, isError } = await host.call("fetch_page", args);
    assert.match(text, message);
    assert.ok(isError);
    assert.deepEqual(host.uncaught, []);
  });
}
