/** A plugin calls the tools of others, for which `TestHost` stands in. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Failure, Plugin, ask, calls, once } from "@toolbay/sdk";
import { type OtherTool, TestHost } from "@toolbay/sdk/testing";

const TOOLS: Record<string, OtherTool> = {
  greet: { description: "Says hello.", handler: ({ name }) => `Hello, ${name}!` },
  echo: (args) => args,
  picture: { result: { content: [{ type: "image", data: "AA==", mimeType: "image/png" }, { type: "text", text: "A dot." }], _meta: { n: 1 } } },
  broken: () => {
    throw new Failure("It broke.");
  },
  refused: () => {
    throw Failure.protocol("It is not granted.");
  },
};

function hostWith(tools: Record<string, OtherTool>): TestHost {
  return new TestHost(new Plugin(), { tools });
}

test("a request for calls travels in the manifest's extra", () => {
  const request = { calls: "notes.save_note", reason: "To keep things." };
  const { manifest } = new TestHost(new Plugin({ access: [request] }));
  assert.deepEqual(JSON.parse(manifest.extra ?? ""), { requests: [request] });
  assert.deepEqual(manifest.requests, []);
});

test("a result has its text, its blocks and its structured content", async () => {
  const host = hostWith(TOOLS);
  assert.equal((await calls.call("greet", { name: "Ada" })).text, "Hello, Ada!");
  assert.deepEqual(host.innerCalls, [{ tool: "greet", args: { name: "Ada" } }]);
  const { text, content, structured, isError, meta } = await calls.call("picture");
  assert.deepEqual([text, content[0]?.type, structured, isError, meta], ["A dot.", "image", undefined, false, { n: 1 }]);
});

test("arguments are written as results are, and large integers come back exactly", async () => {
  hostWith(TOOLS);
  const { structured } = await calls.call("echo", { id: 2n ** 60n + 1n, at: new Date(0), tags: new Set(["a"]) });
  assert.deepEqual(structured, { id: 2n ** 60n + 1n, at: "1970-01-01T00:00:00.000Z", tags: ["a"] });
});

test("wrong values never reach the host", async () => {
  const host = hostWith(TOOLS);
  await assert.rejects(calls.call("echo", { a: [NaN] }), { message: "The argument a.0 is NaN, which JSON cannot hold" });
  await assert.rejects(calls.call("echo", "text" as never), { message: "The arguments must be an object" });
  assert.throws(() => calls.find("", -1), RangeError);
  assert.deepEqual(host.innerCalls, []);
});

test("a failed tool gives a result, and a call without a result throws a Failure", async () => {
  hostWith(TOOLS);
  const { isError, text } = await calls.call("broken");
  assert.deepEqual([isError, text], [true, "It broke."]);
  await assert.rejects(calls.call("refused"), new Failure("It is not granted."));
  await assert.rejects(calls.call("constructor"), /there is no tool constructor/);
});

test("calls within one Promise.all overlap", async () => {
  const first = Promise.withResolvers<string>();
  hostWith({ wait: () => first.promise, release: () => first.resolve("released") });
  const [waited] = await Promise.all([calls.call("wait"), calls.call("release")]);
  assert.equal(waited.text, "released");
});

test("a signal cancels a call, or keeps it from starting", async () => {
  const host = hostWith({ slow: () => setTimeout(50) });
  const controller = new AbortController();
  const call = calls.call("slow", {}, { signal: controller.signal });
  controller.abort(new Error("Enough."));
  await assert.rejects(call, /Enough/);
  await assert.rejects(calls.call("slow", {}, { signal: controller.signal }), /Enough/);
  assert.equal(host.innerCalls.length, 1);
});

test("a call within once is not repeated after a question", async () => {
  const plugin = new Plugin();
  plugin.tool("it", {}, async () => {
    const { text } = await once("greeting", () => calls.call("greet", { name: "Ada" }));
    return (await ask.confirm("sure", "Show it?")) ? text : "";
  });
  const host = new TestHost(plugin, { tools: TOOLS, answers: { sure: { action: "accept", content: { confirm: true } } } });
  assert.equal((await host.call("it")).text, "Hello, Ada!");
  assert.equal(host.innerCalls.length, 1);
});

test("find gives definitions by words, or else by name", () => {
  hostWith(TOOLS);
  assert.deepEqual(calls.find("hello"), [{ name: "greet", description: "Says hello.", inputSchema: { type: "object" } }]);
  assert.deepEqual(calls.find("", 2).map(({ name }) => name), ["broken", "echo"]);
});
