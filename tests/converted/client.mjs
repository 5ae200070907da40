// A legacy client of `toolbay serve`, which answers every question in one way.

import { spawn } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { createInterface } from "node:readline";

const ANSWERS = {
  "elicitation/create": { action: "accept", content: { name: "Ada", interpretation: "technical" } },
  "sampling/createMessage": { role: "assistant", model: "m", content: { type: "text", text: "Sampled." } },
  "roots/list": { roots: [{ uri: "file:///rooted", name: "Rooted" }] },
  ping: {},
};

export class Client {
  /** The server's notifications so far. */
  notices = [];
  log = "";
  #child;
  #waiting = new Map();
  #lastId = 0;

  static async start(command, args, options) {
    const client = new Client(spawn(command, args, options));
    const capabilities = { elicitation: {}, sampling: {}, roots: {} };
    await client.request("initialize", { protocolVersion: "2025-11-25", capabilities, clientInfo: { name: "check", version: "0" } });
    client.#send({ method: "notifications/initialized" });
    return client;
  }

  constructor(child) {
    this.#child = child;
    child.stderr.on("data", (text) => (this.log = (this.log + text).slice(-4000)));
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive(JSON.parse(line)));
    child.on("exit", () => {
      for (const { reject } of this.#waiting.values()) reject(new Error(`the server ended:\n${this.log}`));
    });
  }

  #receive({ id, method, params, result, error }) {
    if (method === undefined) {
      this.#waiting.get(id)?.resolve(error ? { error } : { result });
      this.#waiting.delete(id);
    } else if (id === undefined) {
      this.notices.push({ method, params });
    } else {
      this.#send({ id, result: ANSWERS[method] });
    }
  }

  #send(message) {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** Gives `{ result }` or `{ error }`. */
  request(method, params = {}) {
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  /** The process's resident memory that no file backs, in MiB, and its open descriptors. */
  usage() {
    const { pid } = this.#child;
    const kibibytes = /RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
    return { memory: Math.round(kibibytes / 1024), descriptors: readdirSync(`/proc/${pid}/fd`).length };
  }

  async stop() {
    this.#child.stdin.end();
    await new Promise((resolve) => this.#child.once("exit", resolve));
  }
}
