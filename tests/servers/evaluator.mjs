#!/usr/bin/env node
// A server that runs whatever JavaScript a test gives it: its first argument as it starts, and then that of each call.
// What `run` returns is the result if it has `content`, and otherwise its text. With MODERN set it has no `initialize`.

import crypto from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const notify = (kind, params) => send({ method: `notifications/${kind}`, params });
const waiting = new Map();
let lastId = 0;

function ask(method, params) {
  send({ id: `q${++lastId}`, method, params });
  return new Promise((resolve) => waiting.set(`q${lastId}`, resolve));
}

const scope = { crypto, fs, notify, ask, kept: {}, here: import.meta.url, load: createRequire(import.meta.url) };
const AsyncFunction = (async () => undefined).constructor;
const evaluate = (code, params) => AsyncFunction(...Object.keys(scope), "params", code)(...Object.values(scope), params);

const description = String(await evaluate(process.argv[2] ?? ""));
const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, completions: {}, logging: {} };
const text = (value) => ({ type: "text", text: typeof value === "string" ? value : JSON.stringify(value ?? null) });

const handlers = {
  [process.env.MODERN ? "server/discover" : "initialize"]: () => ({ protocolVersion: "2025-06-18", capabilities, instructions: "Evaluates." }),
  "tools/list": () => ({ tools: [{ name: "run", description, inputSchema: { properties: { code: { type: "string" } } }, annotations: { title: "Run" } }] }),
  "prompts/list": () => ({ prompts: [{ name: "greet", arguments: [{ name: "who", required: true }] }] }),
  "resources/list": ({ cursor }) => (cursor ? { resources: [{ uri: "eval://b", name: "b" }] } : { resources: [{ uri: "eval://a", name: "a" }], nextCursor: "2" }),
  "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: "eval://item/{id}", name: "item" }] }),
  "resources/subscribe": () => ({}),
  "resources/read": ({ uri }) => {
    if (uri.endsWith("none")) throw Object.assign(new Error("No such item"), { code: -32002 });
    return { contents: [{ uri, text: uri }, { uri, blob: "AP8=", mimeType: "application/octet-stream" }] };
  },
  "prompts/get": (params) => ({ description: "Greets.", messages: [{ role: "assistant", content: text(`Hello, ${params.arguments.who}`) }] }),
  "completion/complete": ({ argument }) => ({ completion: { values: [`${argument.value}da`], hasMore: true } }),
  "tools/call": async (params) => {
    const value = await evaluate(params.arguments.code, params);
    return value?.content || value?.resultType ? value : { content: [text(value)] };
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params = {}, result, error } = JSON.parse(line);
  if (!method) return waiting.get(id)(result ?? error);
  if (id === undefined) return;
  try {
    send(handlers[method] ? { id, result: await handlers[method](params) } : { id, error: { code: -32601, message: "Method not found" } });
  } catch ({ code, message, data }) {
    send({ id, error: { code: Number.isInteger(code) ? code : -32603, message, data } });
  }
});
