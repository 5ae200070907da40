import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { Plugin, ask, continueAsTask, once } from "@toolbay/sdk";
import { type Setup, TestHost } from "@toolbay/sdk/testing";
import * as z from "zod";

const YES = { action: "accept", content: { confirm: true } };

/** The tool's text, and the keys that it asked for in each round. */
async function run(answers: Setup["answers"], handler: () => unknown): Promise<[string, string[][]]> {
  const plugin = new Plugin();
  plugin.tool("it", {}, handler);
  const host = new TestHost(plugin, { answers });
  const { text } = await host.call("it");
  assert.deepEqual(host.uncaught, []);
  return [text, host.asked.map((round) => round.map(({ key }) => key))];
}

test("questions in turn take a round each, and once runs once", async () => {
  let runs = 0;
  const outcome = await run({ who: { action: "accept", content: {} }, sure: YES }, async () => {
    await once("nothing", () => void runs++);
    const ticket = await once("ticket", () => ++runs);
    const { name } = (await ask.form("who", "Who?", z.object({ name: z.string().default("Ada") }))).accepted();
    continueAsTask();
    return `${ticket} ${name} ${await ask.confirm("sure", "Sure?")}`;
  });
  assert.deepEqual([outcome, runs], [["2 Ada true", [["who"], ["sure"]]], 2]);
});

test("questions in Promise.all share a round", async () => {
  const answers = { poem: { content: [{ text: "a" }, { text: "b" }] }, roots: { roots: [{ uri: "file:///x" }] }, page: { action: "decline" } };
  const outcome = await run(answers, async () => {
    const [poem, [root], opened] = await Promise.all([ask.sample("poem", "Go", 5), ask.roots("roots"), ask.url("page", "Open", "https://example.com")]);
    return `${poem} ${root.uri} ${opened}`;
  });
  assert.deepEqual(outcome, ["ab file:///x false", [["poem", "roots", "page"]]]);
});

test("a catch that swallows the pause changes nothing", async () => {
  assert.deepEqual(await run({ sure: YES }, () => ask.confirm("sure", "Sure?").catch(() => "swallowed")), ["true", [["sure"]]]);
});

test("a pause waits for work that once has started", async () => {
  let runs = 0;
  const slow = (): Promise<number> => once("slow", () => setImmediate(++runs));
  const [text] = await run({ sure: YES }, async () => String(await Promise.all([slow(), slow(), ask.confirm("sure", "Sure?")])));
  assert.equal(text, "1,1,true");
});

test("once may itself ask", async () => {
  assert.deepEqual(await run({ sure: YES }, () => once("outer", () => ask.confirm("sure", "Sure?"))), ["true", [["sure"]]]);
});

test("an answer that does not fit is asked for again", async () => {
  const handler = (): unknown => ask.form("age", "Age?", z.object({ age: z.int() }));
  await assert.rejects(run({ age: { action: "accept", content: { age: "old" } } }, handler), /asks "age" again/);
});

test("a declined form is no confirmation, and an error if its input is needed", async () => {
  const answers = { it: { action: "decline" } };
  assert.equal((await run(answers, () => ask.confirm("it", "Sure?")))[0], "false");
  assert.equal((await run(answers, async () => (await ask.form("it", "Who?", z.object({}))).accepted()))[0], "The user declined.");
});

test("a completer cannot ask", async () => {
  const plugin = new Plugin();
  plugin.prompt("p", { complete: { a: async () => [String(await ask.confirm("sure", "Sure?"))] } }, () => "");
  await assert.rejects(new TestHost(plugin).complete("p", "a", ""), /only tools, resources and prompts can ask/);
});
