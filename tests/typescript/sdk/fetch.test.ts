import assert from "node:assert/strict";
import { test } from "node:test";
import { followingRedirects } from "../../../plugins/sdk/typescript/src/component/fetch.ts";

/** `/STATUS` redirects to another origin, and `/loop` to itself. The rest describe the request. */
const fetching = followingRedirects(async ({ url, ...init }) => {
  const request = new Request(url, init);
  const path = new URL(request.url).pathname.slice(1);
  if (path === "loop") return Response.redirect(request.url);
  if (path) return new Response(null, { status: Number(path), headers: { location: "//b.example/" } });
  return new Response(`${request.method} ${request.headers.get("authorization")} ${await request.text()}`);
});

const POST = { method: "POST", body: "body", headers: { authorization: "key" } };

test("a redirect keeps or drops the body by its status, and takes no credentials to another origin", async () => {
  assert.equal(await (await fetching("https://a.example/", POST)).text(), "POST key body");
  assert.equal(await (await fetching("https://a.example/307", POST)).text(), "POST null body");
  const response = await fetching("https://a.example/302", POST);
  assert.deepEqual([await response.text(), response.redirected], ["GET null ", true]);
});

test("the redirect option is honoured", async () => {
  assert.equal((await fetching("https://a.example/301", { redirect: "manual" })).status, 301);
  await assert.rejects(fetching("https://a.example/301", { redirect: "error" }), /redirects to/);
});

test("a loop ends", async () => {
  await assert.rejects(fetching("https://a.example/loop"), /more than 20 times/);
});
