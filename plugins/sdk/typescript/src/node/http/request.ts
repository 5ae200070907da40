/** `http.request`, as one exchange through the host. */

import { Buffer } from "node:buffer";
import { AbortError } from "jco-std/errors/core.js";
import { type Answer, exchange } from "../../component/http.ts";
import { hasHost, outsideCall } from "../../host.ts";
import { coded } from "../common.ts";
import { type Agent, httpAgent } from "./agent.ts";
import { IncomingMessage } from "./incoming.ts";
import { type HeaderValue, OutgoingMessage } from "./outgoing.ts";
import { Socket } from "./socket.ts";

interface Options {
  protocol?: string | null;
  host?: string | null;
  hostname?: string | null;
  port?: string | number | null;
  path?: string | null;
  method?: string;
  auth?: string | null;
  headers?: Record<string, HeaderValue> | string[];
  agent?: Agent | boolean;
  timeout?: number;
  signal?: AbortSignal;
  socketPath?: string;
  /** How `https` says that the request is its own, as in Node. */
  _defaultAgent?: Agent;
}

type Argument = string | URL | Options | ((response: IncomingMessage) => void) | undefined;

function optionsOf(argument: Argument): Options {
  if (typeof argument !== "string" && !(argument instanceof URL)) return typeof argument === "object" ? argument : {};
  const { protocol, hostname, port, pathname, search, username, password } = new URL(argument);
  const auth = username || password ? decodeURIComponent(`${username}:${password}`) : undefined;
  return { protocol, hostname, port, path: pathname + search, auth };
}

/** Node reports the cause itself, with its code, where `fetch` wraps it. */
function asNodeError(error: unknown): Error {
  const { message, cause } = error as Error & { cause?: { code?: string } };
  return cause?.code ? coded(new Error(message), cause.code) : (error as Error);
}

export class ClientRequest extends OutgoingMessage {
  readonly method: string;
  readonly protocol: string;
  readonly host: string;
  path: string;
  agent: Agent | undefined;
  aborted = false;
  reusedSocket = false;
  res: IncomingMessage | null = null;
  socket: Socket;
  connection: Socket;
  readonly #origin: string;
  readonly #controller = new AbortController();

  constructor(...args: Argument[]) {
    const options: Options = Object.assign({}, ...args.map(optionsOf));
    const defaultAgent = options._defaultAgent ?? httpAgent;
    // It stays open after its body has ended, until the response has.
    super({ autoDestroy: false });
    if (!hasHost()) throw outsideCall("An HTTP request");
    this.agent = typeof options.agent === "object" && options.agent ? options.agent : defaultAgent;
    this.protocol = options.protocol || defaultAgent.protocol;
    this.method = (options.method || "GET").toUpperCase();
    this.host = options.hostname || options.host || "localhost";
    this.path = options.path || "/";
    this.#check(options, defaultAgent);
    const name = this.host.includes(":") && !this.host.startsWith("[") ? `[${this.host}]` : this.host;
    const { origin, host } = new URL(`${this.protocol}//${name}${options.port ? `:${options.port}` : ""}`);
    this.#origin = origin;
    this.#setHeaders(options, host);

    this.socket = this.connection = new Socket(this.protocol === "https:", (error) => this.destroy(error));
    this.socket.on("timeout", () => [this, this.res].forEach((emitter) => emitter?.emit("timeout")));
    this.socket.setTimeout(options.timeout ?? this.agent.options?.timeout ?? 0);
    const callback = args.find((argument) => typeof argument === "function");
    if (callback) this.once("response", callback);
    if (options.signal) this.#follow(options.signal);
    queueMicrotask(() => {
      if (this.destroyed) return;
      this.emit("socket", this.socket);
      queueMicrotask(() => this.socket.connected());
    });
  }

  #check({ socketPath }: Options, { protocol }: Agent): void {
    if (socketPath) throw coded(new Error("A plugin cannot reach a Unix socket"), "ERR_NOT_SUPPORTED");
    if (this.protocol !== protocol) {
      throw coded(new TypeError(`Protocol "${this.protocol}" not supported. Expected "${protocol}"`), "ERR_INVALID_PROTOCOL");
    }
    if (/[^\u0021-\u00ff]/.test(this.path)) throw coded(new TypeError("Request path contains unescaped characters"), "ERR_UNESCAPED_CHARACTERS");
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(this.method)) {
      throw coded(new TypeError(`Method must be a valid HTTP token ["${this.method}"]`), "ERR_INVALID_HTTP_TOKEN");
    }
  }

  #setHeaders({ headers, auth }: Options, host: string): void {
    if (Array.isArray(headers)) {
      const flat = headers.flat();
      for (let at = 0; at < flat.length; at += 2) this.appendHeader(flat[at] as string, flat[at + 1] as string);
    } else {
      for (const [name, value] of Object.entries(headers ?? {})) this.setHeader(name, value);
    }
    if (!this.hasHeader("host")) this.setHeader("Host", host);
    if (auth && !this.hasHeader("authorization")) this.setHeader("Authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
  }

  #follow(signal: AbortSignal): void {
    const abort = (): this => this.destroy(new AbortError(undefined, { cause: signal.reason }));
    if (signal.aborted) return void abort();
    signal.addEventListener("abort", abort);
    this.once("close", () => signal.removeEventListener("abort", abort));
  }

  override _final(done: () => void): void {
    this.headersSent = true;
    const body = this.chunks.length > 0 ? Buffer.concat(this.chunks.splice(0)) : undefined;
    const request = { url: this.#origin, target: this.path, method: this.method, headers: this.headerLines(), body, signal: this.#controller.signal };
    exchange(request).then(
      // A listener that throws must end the call, and not just reject this promise.
      (answer) => queueMicrotask(() => this.#receive(answer)),
      (error: unknown) => this.destroy(asNodeError(error)),
    );
    if (this.socket.connecting) this.socket.once("ready", done);
    else done();
  }

  #receive(answer: Answer): void {
    if (this.destroyed) return answer.close();
    this.socket.active();
    const response = Object.assign(new IncomingMessage(answer, this.socket), { req: this });
    this.res = response;
    response.once("close", () => this.destroy());
    if (!this.emit("response", response)) response.resume();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    const wasOpen = !this.socket.destroyed;
    this.#controller.abort();
    this.socket.release();
    if (this.res && !this.res.complete) this.res.destroy(coded(new Error("aborted"), "ECONNRESET"));
    if (wasOpen) queueMicrotask(() => this.socket.emit("close", error !== null));
    const isUnheard = this.res !== null || (this.aborted && this.socket.connecting);
    done(error ?? (isUnheard ? null : coded(new Error("socket hang up"), "ECONNRESET")));
  }

  abort(): void {
    if (!this.aborted) queueMicrotask(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  setTimeout(milliseconds: number, callback?: () => void): this {
    if (callback) this.once("timeout", callback);
    this.socket.setTimeout(milliseconds);
    return this;
  }

  /** These two tune a connection, which is the host's to manage. */
  setNoDelay(): void {}

  setSocketKeepAlive(): void {}
}

export function client(agent: Agent) {
  const request = (...args: Argument[]): ClientRequest => new ClientRequest(...args, { _defaultAgent: agent });
  return { request, get: (...args: Argument[]): ClientRequest => request(...args).end() };
}
