/** `TestHost` does what the host does around a call. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Plugin, ToolResult, ask, continueAsTask } from "@toolbay/sdk";
import { TestHost } from "@toolbay/sdk/testing";
import * as z from "zod";
import { TEMPLATES } from "../../guests/schemas-typescript/src/templates.js";

test("arguments are mended, and checked against a JSON Schema of the author's own", async () => {
  const plugin = new Plugin();
  const input = { type: "object", properties: { n: { type: "integer", minimum: 1 }, tags: { type: "array" }, note: { type: "string" } }, required: ["n"] } as const;
  plugin.tool("it", { input }, (args) => args);
  const host = new TestHost(plugin);
  assert.deepEqual((await host.call("it", { n: "5", tags: '["a"]', note: null })).structured, { n: 5, tags: ["a"] });
  assert.equal((await host.call("it", { n: 0 })).text, "Invalid arguments: n: must be at least 1");
  assert.equal((await host.call("it", { n: null })).text, "Invalid arguments: n: must be of type integer");
  assert.equal((await host.call("it")).text, "Invalid arguments: n: is required");
});

test("structured content is repeated as text, and held to its schema", async () => {
  const plugin = new Plugin();
  plugin.tool("it", { output: { type: "object", required: ["n"] } }, (args) => args);
  plugin.tool("own", {}, () => new ToolResult({ content: ["one"], structured: { n: 1 } }));
  const host = new TestHost(plugin);
  assert.equal((await host.call("it", { n: 1 })).text, '{"n":1}');
  assert.equal((await host.call("own")).text, "one");
  const broken = await host.call("it");
  assert.deepEqual([broken.isError, broken.text], [true, "The result breaks the tool's output schema: n: is required"]);
});

test("a URI matches a template as in the host, which the integration tests hold to the same table", async () => {
  for (const [template, cases] of Object.entries(TEMPLATES)) {
    const plugin = new Plugin();
    plugin.resource(template, { name: "it" }, (variables) => JSON.stringify(variables));
    for (const [uri, variables] of Object.entries(cases)) {
      const read = new TestHost(plugin).read(uri);
      if (variables) assert.deepEqual(JSON.parse(String((await read).contents[0].payload.val)), variables, uri);
      else await assert.rejects(read, { kind: "not-found" }, uri);
    }
  }
});

test("an exact URI comes before a template, and what is hidden is not served", async () => {
  const plugin = new Plugin();
  plugin.resource("x://{id}", { name: "any", input: z.object({ id: z.bigint() }) }, ({ id }, uri) => `${id} at ${uri}`);
  plugin.resource("x://1", { name: "one" }, () => "one");
  plugin.dynamic((changes) => changes.hide("x://{id}"));
  const host = new TestHost(plugin);
  const read = async (uri: string): Promise<unknown> => (await host.read(uri)).contents[0].payload.val;
  assert.deepEqual([await read("x://1"), await read("x://9007199254740993")], ["one", "9007199254740993 at x://9007199254740993"]);
  await host.changes();
  await assert.rejects(read("x://2"), { kind: "not-found" });
});

test("a prompt takes only its own arguments", async () => {
  const plugin = new Plugin();
  plugin.prompt("p", { input: z.object({ to: z.string() }) }, ({ to }) => to);
  const host = new TestHost(plugin);
  await assert.rejects(host.prompt("p", { to: "Ada", tome: "x" }), { kind: "invalid-params", message: /no argument "tome"/ });
  await assert.rejects(host.prompt("p"), { kind: "invalid-params", message: /to: is required/ });
});

test("rounds come to an end, and only a tool becomes a task", async () => {
  const plugin = new Plugin();
  let asked = 0;
  plugin.tool("nag", {}, () => ask.confirm(`${asked++}`, "Sure?"));
  plugin.prompt("p", {}, () => String(continueAsTask()));
  const host = new TestHost(plugin, { answers: new Proxy({}, { get: () => ({ action: "decline" }) }) });
  await assert.rejects(host.call("nag"), /after 100 rounds/);
  await assert.rejects(host.prompt("p"), /only a tool can become a task/);
});

test("granted variables are in process.env while a call runs", async () => {
  const plugin = new Plugin();
  plugin.tool("it", {}, () => process.env.TEST_HOST_KEY);
  assert.equal((await new TestHost(plugin, { env: { TEST_HOST_KEY: "sesame" } }).call("it")).text, "sesame");
  assert.equal(process.env.TEST_HOST_KEY, undefined);
});
