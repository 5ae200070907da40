// What the checks with the official TypeScript client share.

import assert from "node:assert/strict";
import process from "node:process";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

export const ERAS = [
  { name: "legacy", version: "2025-11-25", mode: "legacy" },
  { name: "modern", version: "2026-07-28", mode: { pin: "2026-07-28" } },
];
export const CLIENT_NAME = "typescript-check";
const DEADLINE_MS = 120_000;

export function newClient(era, options = {}) {
  return new Client({ name: CLIENT_NAME, version: "1.0.0" }, { versionNegotiation: { mode: era.mode }, ...options });
}

export async function connect(client, transport, era) {
  await client.connect(transport);
  assert.equal(client.getProtocolEra(), era.name);
  assert.equal(client.getNegotiatedProtocolVersion(), era.version);
}

/** The SDK passes on only a few variables unless it is given the environment. */
export function stdio(toolbay, folder) {
  return new StdioClientTransport({ command: toolbay, args: ["serve", "--dir", folder], env: process.env });
}

/** Runs one case, prints its line, and says whether it passed. */
export async function check(label, body) {
  let timer;
  const deadline = new Promise((_, reject) => {
    timer = setTimeout(reject, DEADLINE_MS, new Error(`not done after ${DEADLINE_MS} ms`));
  });
  try {
    await Promise.race([body(), deadline]);
    process.stdout.write(`ok ${label}\n`);
    return true;
  } catch (error) {
    process.stdout.write(`FAILED ${label}: ${error.stack}\n`);
    process.exitCode = 1;
    return false;
  } finally {
    clearTimeout(timer);
  }
}

/** Runs cases that build on each other, up to the first that fails. */
export async function checkInOrder(label, steps) {
  for (const [name, step] of Object.entries(steps)) {
    if (!(await check(`${label}: ${name}`, step))) return;
  }
}

/** The parameters of the next notification of a kind. Call it before whatever causes that. */
export function nextNotice(client, method) {
  return new Promise((resolve) => client.setNotificationHandler(method, ({ params }) => resolve(params)));
}

/** The text of a successful tool result. */
export function textOf(result) {
  assert.ok(!result.isError, JSON.stringify(result));
  assert.equal(result.content.length, 1);
  return result.content[0].text;
}
