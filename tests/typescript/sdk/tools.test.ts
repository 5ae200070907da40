import assert from "node:assert/strict";
import { test } from "node:test";
import { Content, Failure, Plugin, type ToolOptions, ToolResult, ask, context, files, handles, notify, once, store } from "@toolbay/sdk";
import { type Called, type Setup, TestHost } from "@toolbay/sdk/testing";
import * as z from "zod";
import { Runtime } from "../../../plugins/sdk/typescript/src/runtime.ts";
import { catchingStrays } from "../../../plugins/sdk/typescript/src/stray.ts";

function hostOf(handler: () => unknown, options: ToolOptions = {}, setup: Setup = {}): TestHost {
  const plugin = new Plugin({ options: { color: { description: "A color.", default: "red" } } });
  plugin.tool("it", options, handler as never);
  return new TestHost(plugin, setup);
}

const returning = (value: unknown, options?: ToolOptions): Promise<Called> => hostOf(async () => value, options).call("it");
const throwing = (error: unknown): TestHost => hostOf(() => Promise.reject(error));

test("plain values become text, content or structured content", async () => {
  assert.equal((await returning(7)).text, "7");
  assert.deepEqual((await returning(undefined)).content, []);
  assert.equal((await returning([Content.text("a"), "b"])).text, "a\nb");
  assert.deepEqual((await returning({ a: 1 })).structured, { a: 1 });
  assert.deepEqual((await returning([1])).structured, { result: [1] });
});

test("output is validated, and what is no object goes under result", async () => {
  assert.deepEqual((await returning("a", { output: z.string() })).structured, { result: "a" });
  assert.deepEqual((await returning(null, { output: z.string().nullable() })).structured, {});
  assert.deepEqual((await returning({ secret: 1 }, { output: z.object({ n: z.int().default(3) }) })).structured, { n: 3 });
  assert.match((await returning({}, { output: z.object({ n: z.int() }) })).text, /does not fit the output schema: n: /);
});

test("a ToolResult carries text beside structured content, and an error needs none", async () => {
  const output = z.array(z.int());
  const both = await returning(new ToolResult({ content: ["one"], structured: [1] }), { output });
  assert.deepEqual([both.text, both.structured], ["one", { result: [1] }]);
  const failed = await returning(new ToolResult({ content: ["no"], isError: true }), { output });
  assert.deepEqual([failed.text, failed.isError, failed.structured], ["no", true, undefined]);
});

test("any exception is an error result, and only an unexpected one is reported", async () => {
  for (const [error, text, reported] of [[new Failure("no"), "no", 0], [new RangeError("oops"), "oops", 1], ["bare", "bare", 1]]) {
    const host = throwing(error);
    const result = await host.call("it");
    assert.deepEqual([result.isError, result.text, host.uncaught.length], [true, text, reported]);
  }
  await assert.rejects(throwing(Failure.protocol("down")).call("it"), { message: "down", kind: "internal" });
});

test("a definition carries annotations, icons, the task and the app", () => {
  const { manifest } = hostOf(() => {}, { readOnly: true, openWorld: false, icons: ["data:,"], task: "always", app: "ui://a", meta: { b: 1 } });
  const [tool] = manifest.offer.tools;
  assert.equal(tool.task, "always");
  assert.deepEqual(JSON.parse(tool.extra ?? ""), {
    annotations: { readOnlyHint: true, openWorldHint: false },
    icons: [{ src: "data:," }],
    _meta: { b: 1, ui: { resourceUri: "ui://a" } },
  });
});

test("a name cannot be registered twice", () => {
  const plugin = new Plugin();
  plugin.tool("a", {}, () => {});
  assert.throws(() => plugin.tool("a", {}, () => {}), /a is registered twice/);
});

test("options, environment, progress and logs", async () => {
  const host = hostOf(
    () => {
      notify.progress(1, 2, "half");
      notify.log("info", { a: 1 });
      return `${context.option("color")} ${context.env("HOME")} ${context.claims()}`;
    },
    {},
    { env: { HOME: "here" } },
  );
  assert.equal((await host.call("it")).text, "red here undefined");
  assert.deepEqual([host.progress, host.logs], [[{ done: 1, total: 2, message: "half" }], [{ level: "info", data: { a: 1 } }]]);
});

test("the store keeps scopes apart, and entries expire", (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const { setup } = hostOf(() => {});
  store.plugin.set("a", [1]);
  store.caller.expiring(10).set("a", 2);
  store.caller.set("b", 3);
  assert.deepEqual([store.plugin.get("a"), store.caller.get("a"), store.caller.keys()], [[1], 2, ["a", "b"]]);
  t.mock.timers.tick(10);
  assert.deepEqual(store.caller.keys(), ["b"]);
  setup.caller = "another";
  assert.deepEqual([store.plugin.get("a"), store.caller.get("b")], [[1], undefined]);
});

test("update runs again when another call wrote first", () => {
  hostOf(() => {});
  const value = store.plugin.update<number>("n", (old) => {
    if (old === undefined) store.plugin.set("n", 10);
    return (old ?? 0) + 1;
  });
  assert.equal(value, 11);
  assert.throws(() => store.plugin.update("n", async () => 1), /must not be async/);
});

test("a handle works for its caller until it is released", () => {
  const { setup } = hostOf(() => {});
  const handle = handles.create("a", 1000);
  assert.match(handle, /^[0-9a-f]{32}$/);
  handles.set(handle, "b", 1000);
  assert.equal(handles.get(handle), "b");
  setup.caller = "another";
  assert.throws(() => handles.get(handle), /unknown or has expired/);
  setup.caller = "local";
  handles.release(handle);
  assert.throws(() => handles.set(handle, "c", 1000), /unknown or has expired/);
});

test("the stand-in's files", () => {
  hostOf(() => {}, {}, { files: { "/data/sub/a.txt": "é" } });
  files.write("/data/b.txt", files.readText("/data/sub/a.txt"));
  assert.deepEqual(files.list("/data"), [{ name: "b.txt", isFolder: false }, { name: "sub", isFolder: true }]);
  assert.deepEqual([...files.readBytes("/data/b.txt")], [0xc3, 0xa9]);
  files.remove("/data/b.txt");
  assert.throws(() => files.readText("/data/b.txt"), /no such file/);
  assert.throws(() => files.remove("/data/sub"), /not empty/);
});

test("an exception in a timer ends the call as an error result", async () => {
  const host = hostOf(() => new Promise(() => setTimeout(catchingStrays(() => assert.fail("late")))));
  const { text, isError } = await host.call("it");
  assert.deepEqual([text, isError, host.uncaught.length], ["late", true, 1]);
});

test("a synchronous tool is served without a promise, and leaves no round open", async () => {
  const plugin = new Plugin();
  plugin.tool("it", { input: z.object({ n: z.int() }), output: z.int() }, ({ n }) => n + 1);
  const runtime = new Runtime(plugin, "0.0.0");
  // The first call waits for any callback that an earlier test scheduled.
  await runtime.call("it", '{"n":0}');
  const val = { content: [], structured: '{"result":2}', isError: false, extra: undefined };
  assert.deepEqual(runtime.call("it", '{"n":1}'), { tag: "ok", val });
  assert.throws(() => once("late", () => 1), /only tools, resources and prompts/);
});

test("a synchronous handler's exception is an error result, or a protocol error", async () => {
  const host = hostOf(() => assert.fail("at once"));
  const { text, isError } = await host.call("it");
  assert.deepEqual([text, isError, host.uncaught.length], ["at once", true, 1]);
  const down = hostOf(() => {
    throw Failure.protocol("down");
  });
  await assert.rejects(down.call("it"), { message: "down", kind: "internal" });
});

test("asynchronous schemas and thenables are waited for", async () => {
  const schema = z.object({ n: z.int().refine(async (n) => n > 0, "too small") });
  const thenable = (n: number) => () => ({ then: (resolve: (value: unknown) => void) => resolve({ n }) });
  const options = { input: schema, output: schema };
  assert.deepEqual((await hostOf(thenable(2), options).call("it", { n: 1 })).structured, { n: 2 });
  assert.match((await hostOf(thenable(2), options).call("it", { n: 0 })).text, /Invalid arguments: n: too small/);
  assert.match((await hostOf(thenable(0), options).call("it", { n: 1 })).text, /output schema: n: too small/);
});

test("what a synchronous handler does not wait for still ends or pauses the call", async () => {
  const stray = await hostOf(() => queueMicrotask(catchingStrays(() => assert.fail("late")))).call("it");
  assert.deepEqual([stray.text, stray.isError], ["late", true]);
  const host = hostOf(() => void ask.confirm("sure", "Sure?"), {}, { answers: { sure: { action: "decline" } } });
  await host.call("it");
  assert.equal(host.asked.length, 1);
});
