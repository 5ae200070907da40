/** One running copy of the server, as its client sees it: lines of JSON-RPC in both directions. */

import { Buffer } from "node:buffer";
import process from "node:process";
import { Readable } from "node:stream";
import { now } from "../engine/clock.ts";
import { runUntil } from "../engine/loop.ts";
import { isBuilding, natives } from "../engine/natives.ts";
import { outputs } from "../engine/output.ts";
import { type JsonObject, isObject } from "../json.ts";
import { onStray } from "../stray.ts";
import { launch } from "./launch.ts";
import { inward, outward } from "./renames.ts";
import { Modules, requireForBundle, useModules } from "./require.ts";

export interface Message {
  id?: string | number;
  method?: string;
  params?: JsonObject;
  result?: JsonObject;
  error?: { code?: number; message?: string; data?: unknown };
}

type Program = (require: unknown, outside: unknown) => Promise<void>;

const LAST_WORDS_SIZE = 2000;
/** Timers take no time in the build, so one that repeats would keep a server that never answers going for good. */
const PATIENCE_IN_BUILD_MS = 60_000;

/** The server has ended, or can no longer answer. */
export class Ended extends Error {}

/** Unwinds whatever has called `process.exit`. */
const EXIT = new Error("process.exit was called");

const log = outputs[2];
let current: Server;

/** Promises that were rejected with no handler, and have yet to get one. */
const rejected = new Map<object, unknown>();

export class Server {
  readonly stdin = Object.assign(new Readable({ read() {} }), { fd: 0, isTTY: false, ref() {}, unref() {} });
  /** Its own requests, which wait for an answer. */
  readonly questions: Message[] = [];
  onNotice: (notice: Message) => void = () => undefined;
  /** Whether it speaks the revision that has no `initialize`. */
  isModern = false;
  /** Why it no longer runs. */
  ending: string | undefined;
  readonly #modules = new Modules();
  readonly #replies = new Map<Message["id"], Message>();
  #lastId = 0;
  #unfinished = "";
  #lastWords = "";

  /** Makes this the copy that `process` belongs to. */
  resume(): void {
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    current = this;
    useModules(this.#modules);
  }

  start(): void {
    this.resume();
    process.argv = [process.execPath, launch.entry, ...launch.args];
    const require = requireForBundle();
    (natives.givenProgram as Program)(require, require).catch((error: unknown) => {
      this.report(error);
      this.ending ??= "it threw an exception as it started";
    });
  }

  /** Node.js would end the process, unless the server listens for these. It is told, and goes on. */
  report(error: unknown, event = "uncaughtException"): void {
    if (error === EXIT) return;
    if (!isBuilding && process.listenerCount(event) > 0) queueMicrotask(() => Reflect.apply(process.emit, process, [event, error]));
    else console.error(error);
  }

  writeError(text: string): void {
    if (this.ending) return;
    this.#lastWords = (this.#lastWords + text).slice(-LAST_WORDS_SIZE);
    log(text);
  }

  writeOutput(text: string): void {
    if (this.ending) return;
    const lines = (this.#unfinished + text).split("\n");
    this.#unfinished = lines.pop() ?? "";
    for (const line of lines) this.#receive(line);
  }

  #receive(line: string): void {
    let message: Message | undefined;
    try {
      message = JSON.parse(outward(line));
    } catch {
      // Some servers print a banner.
    }
    if (!isObject(message) || !("jsonrpc" in message)) return this.writeError(`${line}\n`);
    const { id, method } = message as Message;
    if (method === undefined) this.#replies.set(id, message);
    else if (id === undefined) this.onNotice(message);
    else this.questions.push(message);
  }

  #write(line: string): void {
    try {
      this.stdin.push(Buffer.from(`${inward(line)}\n`));
    } catch (error) {
      this.report(error);
    }
  }

  send(message: Message): void {
    this.#write(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  /** @param params JSON, so that a caller's numbers reach the server as they were written. */
  request(method: string, params: string): number {
    this.#write(`{"jsonrpc":"2.0","id":${++this.#lastId},"method":"${method}","params":${params}}`);
    return this.#lastId;
  }

  /** @returns The reply, or nothing if the server has questions first. */
  wait(id: number): Message | undefined {
    const deadline = isBuilding ? now() + PATIENCE_IN_BUILD_MS : undefined;
    runUntil(() => {
      if (rejected.size > 0) this.#reportRejections();
      return this.#replies.has(id) || this.questions.length > 0 || this.ending !== undefined || (deadline !== undefined && now() > deadline);
    });
    const reply = this.#replies.get(id);
    this.#replies.delete(id);
    if (reply || (this.questions.length > 0 && !this.ending)) return reply;
    this.ending ??= "it gave no answer";
    throw new Ended(`${this.#lastWords}(${this.ending})`);
  }

  #reportRejections(): void {
    const reasons = [...rejected.values()];
    rejected.clear();
    for (const reason of reasons) this.report(reason, "unhandledRejection");
  }
}

outputs[1] = (text) => current.writeOutput(text);
outputs[2] = (text) => current.writeError(text);
onStray((error) => current.ending ?? console.error(error));
natives.onRejection((promise, reason, isHandled) => (isHandled ? rejected.delete(promise) : rejected.set(promise, reason)));

Object.defineProperty(process, "stdin", { get: () => current.stdin, enumerable: true, configurable: true });
process.exit = (code) => {
  current.ending ??= `it called process.exit(${code ?? process.exitCode ?? 0})`;
  throw EXIT;
};
