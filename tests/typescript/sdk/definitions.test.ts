import assert from "node:assert/strict";
import { test } from "node:test";
import { Contents, Failure, Message, Plugin, store } from "@toolbay/sdk";
import { TestHost } from "@toolbay/sdk/testing";
import * as z from "zod";

test("a template parses its variables, lists and completes", async () => {
  const plugin = new Plugin();
  const template = "x://{id}{?n*}";
  const input = z.object({ id: z.string(), n: z.array(z.int()).default([]) });
  plugin.resource(
    template,
    { name: "x", mimeType: "text/plain", input, list: () => [{ uri: "x://1", name: "one" }], complete: { id: (typed, { n }) => [`${typed}${n}`] } },
    (variables) => {
      if (variables.id === "gone") throw Failure.notFound("gone");
      return JSON.stringify(variables);
    },
  );
  const host = new TestHost(plugin);
  assert.deepEqual(host.manifest.offer.templates.map((each) => [each.uriTemplate, each.listable]), [[template, true]]);
  const [contents] = (await host.read(template, { id: "7", n: ["1", "2"] })).contents;
  assert.deepEqual([contents.mimeType, contents.payload.val], ["text/plain", '{"id":"7","n":[1,2]}']);
  await assert.rejects(host.read(template, { id: "7", n: ["many"] }), { kind: "invalid-params", message: "n must be of type integer" });
  await assert.rejects(host.read(template, { id: "gone" }), { kind: "not-found" });
  assert.equal((await host.list(template))[0].uri, "x://1");
  assert.deepEqual(await host.complete(template, "id", "a", { n: "2" }), ["a2"]);
  assert.deepEqual(await host.complete(template, "toString", ""), []);
});

test("a result is cached no longer and no more widely than any of its contents", async () => {
  const plugin = new Plugin();
  const shared = new Contents("a", { cache: { ms: 10, everyone: true } });
  plugin.resource("x://both", { name: "both" }, () => [shared, new Contents("b", { cache: { ms: 50 } })]);
  plugin.resource("x://one", { name: "one" }, () => [shared, new Contents("b")]);
  const host = new TestHost(plugin);
  assert.deepEqual((await host.read("x://both")).cache, { ttlMs: 10n, forEveryone: false });
  assert.equal((await host.read("x://one")).cache, undefined);
});

test("an app's contents carry its type and settings", async () => {
  const plugin = new Plugin();
  plugin.resource("ui://a", { name: "a", app: ["https://example.com"] }, () => "<p>");
  const [{ mimeType, extra = "" }] = (await new TestHost(plugin).read("ui://a")).contents;
  assert.equal(mimeType, "text/html;profile=mcp-app");
  assert.deepEqual(JSON.parse(extra), { _meta: { ui: { csp: { connectDomains: ["https://example.com"] } } } });
});

test("a prompt takes its arguments from its schema", async () => {
  const plugin = new Plugin();
  const input = z.object({ to: z.string().describe("Who."), formal: z.boolean().default(false) });
  plugin.prompt("letter", { input }, ({ to, formal }) => [`${formal === true ? "Dear" : "Hi"} ${to}`, Message.assistant("Yes")]);
  const host = new TestHost(plugin);
  const listed = host.manifest.offer.prompts[0].arguments.map(({ name, description, required }) => [name, description, required]);
  assert.deepEqual(listed, [["to", "Who.", true], ["formal", undefined, false]]);
  const messages = await host.prompt("letter", { to: "Ada", formal: "true" });
  assert.deepEqual(messages.map(({ role, content }) => [role, content.block.val]), [["user", "Dear Ada"], ["assistant", "Yes"]]);
});

test("the manifest holds options, requests and skills", () => {
  const { manifest } = new TestHost(
    new Plugin({
      options: { api: { description: "Where.", required: true } },
      access: [{ write: "/out", reason: "To save." }, { secret: { origin: "{api}", header: "X-Key" }, reason: "To sign in." }],
      skills: [{ "SKILL.md": "Text", "a.bin": Uint8Array.of(1) }],
      cacheListsMs: 5,
    }),
  );
  assert.deepEqual(manifest.options, [{ name: "api", description: "Where.", defaultValue: undefined, required: true }]);
  assert.deepEqual(manifest.requests.map(({ access }) => access), [
    { tag: "write", val: "/out" },
    { tag: "secret", val: { origin: "{api}", header: "X-Key", prefix: "" } },
  ]);
  assert.deepEqual(manifest.offer.skills[0].files.map(({ path, payload }) => [path, payload.tag]), [["SKILL.md", "text"], ["a.bin", "blob"]]);
  assert.deepEqual(manifest.listCache, { ttlMs: 5n, forEveryone: true });
  assert.throws(() => new TestHost(new Plugin({ access: [{ net: "https://example.com" } as never] })), /access\[0\]\.reason is missing/);
});

test("dynamic definitions are added, amended, hidden and served", async () => {
  const plugin = new Plugin();
  plugin.tool("old", { title: "Old", description: "Before." }, () => "old");
  plugin.dynamic((changes) => {
    for (const name of store.plugin.keys()) changes.tool(name, {}, () => `ran ${name}`);
    changes.amend("old", { description: "After." });
    changes.hide("x://secret");
  });
  const host = new TestHost(plugin);
  assert.ok((await host.call("new")).isError);
  store.plugin.set("new", true);
  const { offer, hidden } = await host.changes();
  assert.deepEqual(offer.tools.map(({ name, title, description }) => [name, title, description]), [["new", undefined, undefined], ["old", "Old", "After."]]);
  assert.deepEqual(hidden, ["x://secret"]);
  assert.equal((await host.call("new")).text, "ran new");
  store.plugin.set("old", true);
  await assert.rejects(host.changes(), /change its definition with amend/);
});
