/** `run_script`, in Node. Only the real engine gives the line of a syntax error, so docs/calls.md has that example. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Failure, Plugin } from "@toolbay/sdk";
import { type Called, type OtherTool, TestHost } from "@toolbay/sdk/testing";
import { LONGEST_OUTPUT } from "../../../plugins/code/src/console.ts";
import { LONGEST_RESULT, runScript } from "../../../plugins/code/src/script.ts";

const IMAGE = { type: "image", data: "AA==", mimeType: "image/png" };

const TOOLS: Record<string, OtherTool> = {
  double: ({ n }) => ({ n: 2 * Number(n) }),
  "say-hello": () => "Hello.",
  picture: { result: { content: [IMAGE] } },
  slow: () => setTimeout(20, "late"),
  broken: { result: { content: [{ type: "text", text: "It broke." }], structuredContent: { code: 7 }, isError: true } },
  refused: () => {
    throw Failure.protocol("It is not granted.");
  },
};

// The plugin itself runs only one script in an instance.
const plugin = new Plugin();
plugin.tool("run", {}, ({ script }) => runScript(String(script)));
const host = new TestHost(plugin, { tools: TOOLS });

function run(...lines: string[]): Promise<Called> {
  host.innerCalls.length = 0;
  return host.call("run", { script: lines.join("\n") });
}

async function textOf(...lines: string[]): Promise<string> {
  const { text, isError } = await run(...lines);
  assert.equal(isError, false, text);
  return text;
}

async function failureOf(...lines: string[]): Promise<string> {
  const { text, isError } = await run(...lines);
  assert.equal(isError, true, text);
  assert.deepEqual(host.uncaught, []);
  return text;
}

test("a call gives structured content, or else text, or else its blocks", async () => {
  assert.equal(await textOf("return (await tools.double({ n: 2 })).n"), "4");
  assert.equal(await textOf('return await tools["say-hello"]()'), "Hello.");
  assert.deepEqual(JSON.parse(await textOf("return tools.picture()")), [IMAGE]);
  assert.equal(await textOf("return Promise.all([1, 2].map((n) => tools.double({ n })))"), '[{"n":2},{"n":4}]');
});

test("tools can be listed and printed without calling any", async () => {
  assert.equal(await textOf('return [Object.keys(tools).length, "slow" in tools, "other" in tools]'), "[6,true,false]");
  assert.match(await textOf("return tools"), /"double":"\[a function\]"/);
  assert.deepEqual(host.innerCalls, []);
});

test("values that JSON lacks are still shown", async () => {
  const returned = "return { big: 2n ** 70n, map: new Map([[1, new Set([2])]]), error: new TypeError('no'), later: Promise.resolve() }";
  const shown = { big: String(2n ** 70n), map: { 1: [2] }, error: "TypeError: no", later: "[a Promise that was not awaited]" };
  assert.deepEqual(JSON.parse(await textOf(returned)), shown);
  assert.equal(await textOf("return null"), "null");
  assert.equal(await textOf("1 + 1 // no return"), "The script returned nothing and printed nothing.");
  assert.match(await failureOf("const a = {}; a.a = a; return a"), /ran to its end, but what it returned cannot be written as JSON/);
});

test("a script may declare the names that it is given, and sees none of the plugin's", async () => {
  assert.equal(await textOf("const console = 1, tools = 2; return console + tools"), "3");
  assert.equal(await textOf("return [typeof script, typeof given, typeof ToolResult].join()"), "undefined,undefined,undefined");
});

test("what is printed follows the result, and also an error", async () => {
  assert.equal(await textOf("console.log('a', { b: 1 }); console.error(2); return 'done'"), 'done\nConsole:\na {"b":1}\n2');
  assert.match(await failureOf("console.log('before'); throw new Error('no')"), /\nConsole:\nbefore$/);
});

test("results, printing and errors are bounded", async () => {
  const result = await textOf("return 'a' + '😀'.repeat(100000)");
  assert.equal(result, `a${"😀".repeat(LONGEST_RESULT / 2 - 1)}\n[Cut off after ${LONGEST_RESULT} of 200001 characters.]`);
  const printed = await textOf("for (let n = 0; n < 100000; n++) console.log('line')");
  assert.ok(printed.length < LONGEST_OUTPUT + 100);
  assert.ok(printed.endsWith(`[Cut off after ${LONGEST_OUTPUT} of 499999 characters.]`));
  assert.ok((await failureOf(`throw new Error("${"a".repeat(100_000)}")`)).length < 5000);
});

test("an exception gives its line", async () => {
  assert.equal(await failureOf("await 1;", "  throw new RangeError('no');"), "Error on line 2: RangeError: no\n  2 | throw new RangeError('no');");
  assert.match(await failureOf("function inner() {", "  null.a;", "}", "inner();"), /^Error on line 2: TypeError/);
  assert.match(await failureOf("", "", "JSON.parse('{');"), /^Error on line 3: SyntaxError/);
  assert.match(await failureOf("await new Promise(() => setTimeout(() => {", "  missing();", "}));"), /^Error on line 2: ReferenceError/);
  assert.equal(await failureOf("throw { code: 1 }"), 'The script threw {"code":1}');
});

test("a failed call gives its line and its tool, and can be caught", async () => {
  assert.match(await failureOf("await tools.double({ n: 1 });", "await tools.broken();"), /^Error on line 2: broken failed: It broke\.\n/);
  assert.match(await failureOf("await Promise.all([", "tools.double({ n: 1 }),", "tools.refused()]);"), /^Error on line 3: refused failed: It is not granted/);
  assert.match(await failureOf("await tools.double(1);"), /^Error on line 1: double failed: The arguments must be an object/);
  assert.equal(await textOf("try { await tools.broken() } catch (e) { return [e instanceof Error, e.tool, e.structured] }"), '[true,"broken",{"code":7}]');
});

test("a script with a syntax error makes no call", async () => {
  assert.match(await failureOf("await tools.double({ n: 1 });", "const n: number = 1;"), /SyntaxError[^]*Nothing was run/);
  assert.deepEqual(host.innerCalls, []);
});

test("a call that is not awaited is cancelled, and what waited for it does not go on", async () => {
  const text = await textOf("tools.slow().finally(() => tools.double({ n: 1 }));", "return 'done'");
  assert.match(text, /^done\nThe script ended before its call of slow did/);
  await setTimeout(40);
  assert.deepEqual(host.innerCalls.map(({ tool }) => tool), ["slow"]);
});
