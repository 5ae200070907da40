// Usage: features.mjs TOOLBAY DIR URL
// Uses the parity plugin with the official TypeScript client, over stdio and HTTP, in each era.
// DIR holds parity.wasm, allowed sampling, roots and URL elicitation. URL serves DIR.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import process from "node:process";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { check, connect, ERAS, newClient, nextNotice, stdio, textOf } from "./harness.mjs";

const [toolbay, folder, url] = process.argv.slice(2);
assert.ok(url, "usage: features.mjs TOOLBAY DIR URL");

const TRANSPORTS = {
  stdio: () => stdio(toolbay, folder),
  http: () => new StreamableHTTPClientTransport(new URL(url)),
};

/** A client that answers every question, and keeps the ones put to its user. */
function newSession(era) {
  const tasks = new TasksClientExtension();
  const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };
  const client = newClient(era, { capabilities, extensions: [tasks] });
  const questions = [];
  client.setRequestHandler("elicitation/create", ({ params }) => {
    questions.push(params);
    if (params.mode === "url") return { action: "accept" };
    const fields = Object.entries(params.requestedSchema.properties);
    const answers = fields.map(([name, { type }]) => [name, type === "boolean" ? true : "Ada"]);
    return { action: "accept", content: Object.fromEntries(answers) };
  });
  client.setRequestHandler("sampling/createMessage", ({ params }) => {
    const text = `${params.messages[0].content.text} in ${params.maxTokens}`;
    return { role: "assistant", model: "check", content: { type: "text", text } };
  });
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///project" }] }));
  const call = (name, args = {}, options) => client.callTool({ name, arguments: args }, options);
  return { client, call, tasks, questions, modern: era.name === "modern" };
}

const CASES = {
  async lists({ client }) {
    const echo = (await client.listTools()).tools.find(({ name }) => name === "echo");
    assert.deepEqual([echo.title, echo.annotations.readOnlyHint, echo.inputSchema.required], ["Echo", true, ["text"]]);
    assert.deepEqual((await client.listPrompts()).prompts.map(({ name }) => name), ["letter"]);
    assert.ok((await client.listResources()).resources.some(({ uri }) => uri === "parity://about"));
    const { resourceTemplates } = await client.listResourceTemplates();
    assert.ok(resourceTemplates.some(({ uriTemplate }) => uriTemplate === "parity://entries/{key}{?times}"));
  },

  async echo({ call }) {
    assert.equal(textOf(await call("echo", { text: "héllo\n世界" })), "héllo\n世界");
  },

  async "structured output"({ call }) {
    const receipt = await call("order", { line: { count: 2 }, note: "soon" });
    assert.deepEqual(receipt.structuredContent, { total: 6, rush: false, size: "small", note: "soon" });
    const squares = await call("squares", { limit: 5 });
    assert.deepEqual(squares.structuredContent, { result: [0, 1, 4] });
  },

  async "each kind of content"({ call }) {
    const { content } = await call("gallery");
    assert.deepEqual(content.map(({ type }) => type), ["text", "image", "audio", "resource_link", "resource"]);
  },

  async errors({ call }) {
    const { isError, content } = await call("refuse");
    assert.deepEqual([isError, content[0].text], [true, "not today"]);
    await assert.rejects(call("absent"), { code: -32602 });
  },

  async progress({ call }) {
    const steps = [];
    const onprogress = ({ progress, total, message }) => steps.push([progress, total, message]);
    assert.equal(textOf(await call("chatter", {}, { onprogress })), "done");
    assert.deepEqual(steps, [1, 2, 3].map((step) => [step, 3, "working"]));
  },

  async "two rounds of elicitation"({ call, questions }) {
    questions.length = 0;
    assert.match(textOf(await call("interview")), /^ticket \d+: Ada, sure$/);
    assert.equal(questions.length, 2);
    assert.match(questions[0].message, /parity.*Who are you\?/s);
    assert.match(questions[1].message, /parity.*Really Ada\?/s);
  },

  async "sampling, roots and URL elicitation"({ call, questions }) {
    questions.length = 0;
    assert.match(textOf(await call("survey")), /Write a poem in 50 \| file:\/\/\/project \| opened$/);
    assert.deepEqual(questions.map(({ url }) => url), ["https://example.com/sign-in"]);
  },

  async resources({ client }) {
    assert.equal((await client.readResource({ uri: "parity://about" })).contents[0].text, "parity");
    assert.equal((await client.readResource({ uri: "parity://bytes" })).contents[0].blob, "AAH/");
  },

  async prompt({ client }) {
    const { messages } = await client.getPrompt({ name: "letter", arguments: { to: "Ada", tone: "warm" } });
    const turns = messages.map(({ role, content }) => `${role}: ${content.text}`);
    assert.deepEqual(turns, ["user: Write a warm letter to Ada.", "assistant: Gladly."]);
  },

  async completion({ client }) {
    const { completion } = await client.complete({
      ref: { type: "ref/prompt", name: "letter" },
      argument: { name: "tone", value: "w" },
      context: { arguments: { to: "Ada" } },
    });
    const values = Array.from({ length: 100 }, (_, n) => `w-Ada-${n}`);
    assert.deepEqual(completion, { values, total: 150, hasMore: true });
  },

  async subscription({ client, call, modern }) {
    const key = randomUUID();
    const uri = `parity://entries/${key}`;
    const updated = nextNotice(client, "notifications/resources/updated");
    const stream = await (modern ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));
    assert.equal(textOf(await call("put", { key, value: "new" })), "stored");
    assert.equal((await updated).uri, uri);
    assert.equal((await client.readResource({ uri })).contents[0].text, "new");
    await (modern ? stream.close() : client.unsubscribeResource({ uri }));
  },

  async "optional task"({ call, tasks, modern }) {
    if (!modern) return assert.equal(textOf(await call("nap", { ms: 10 })), "rested");
    const { kind, task } = await tasks.callTool({ name: "nap", arguments: { ms: 10 } });
    assert.equal(kind, "task");
    const { status, result } = await tasks.waitFor(task.taskId);
    assert.deepEqual([status, textOf(result)], ["completed", "rested"]);
  },
};

for (const [name, newTransport] of Object.entries(TRANSPORTS)) {
  for (const era of ERAS) {
    const label = `${name} ${era.name}`;
    const session = newSession(era);
    if (await check(`${label}: connects`, () => connect(session.client, newTransport(), era))) {
      for (const [title, run] of Object.entries(CASES)) await check(`${label}: ${title}`, () => run(session));
    }
    await session.client.close();
  }
}
