/** A response, as a stream. */

import { Readable } from "node:stream";
import { STATUS_CODES } from "jco-std/http/constants.js";
import type { Answer } from "../../component/http.ts";
import { coded, toBuffer } from "../common.ts";
import type { Socket } from "./socket.ts";

/** Of these, Node keeps only the first. */
const SINGLE = new Set([
  "age", "authorization", "content-length", "content-type", "etag", "expires", "from", "host", "if-modified-since",
  "if-unmodified-since", "last-modified", "location", "max-forwards", "proxy-authorization", "referer", "retry-after",
  "server", "user-agent",
]);

function joined(name: string, values: string[]): string | string[] | undefined {
  if (name === "set-cookie") return [...values];
  return SINGLE.has(name) ? values[0] : values.join(name === "cookie" ? "; " : ", ");
}

export class IncomingMessage extends Readable {
  readonly httpVersion = "1.1";
  readonly httpVersionMajor = 1;
  readonly httpVersionMinor = 1;
  statusCode: number;
  /** WASI does not pass on the server's own words. */
  statusMessage: string;
  headers: Record<string, string | string[] | undefined>;
  headersDistinct: Record<string, string[]> = Object.create(null);
  rawHeaders: string[];
  trailers = {};
  rawTrailers: string[] = [];
  url = "";
  method = null;
  complete = false;
  aborted = false;
  socket: Socket;
  connection: Socket;
  readonly #answer: Answer;

  constructor(answer: Answer, socket: Socket) {
    super();
    this.#answer = answer;
    this.socket = this.connection = socket;
    this.statusCode = answer.status;
    this.statusMessage = (STATUS_CODES as Record<number, string>)[answer.status] ?? "";
    this.rawHeaders = answer.headers.flat();
    for (const [name, value] of answer.headers) (this.headersDistinct[name] ??= []).push(value);
    this.headers = Object.fromEntries(Object.entries(this.headersDistinct).map(([name, values]) => [name, joined(name, values)]));
  }

  setTimeout(milliseconds: number, callback?: () => void): this {
    if (callback) this.on("timeout", callback);
    this.socket.setTimeout(milliseconds);
    return this;
  }

  override _read(): void {
    this.#answer.read().then(
      // A listener that throws must end the call, and not just reject this promise.
      (chunk) => queueMicrotask(() => this.#receive(chunk)),
      (cause: unknown) => this.destroy(coded(new Error("aborted", { cause }), "ECONNRESET")),
    );
  }

  #receive(chunk: Uint8Array | undefined): void {
    if (this.destroyed) return;
    this.socket.active();
    this.complete = !chunk;
    if (this.complete) this.socket.release();
    this.push(chunk ? toBuffer(chunk) : null);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#answer.close();
    if (!this.complete) {
      this.aborted = true;
      this.emit("aborted");
    }
    // As in Node, a response that nobody watches for errors just closes.
    done(this.listenerCount("error") > 0 ? error : null);
  }
}
