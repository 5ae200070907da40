/**
 * One HTTP exchange, through WASI. The engine's own `fetch` hides why a request failed, and leaks a
 * handle for every 8 KiB that it reads, until the host ends the call.
 */

import { handle } from "wasi:http/outgoing-handler@0.2.10";
import { Fields, type FutureIncomingResponse, type IncomingResponse, OutgoingBody, OutgoingRequest } from "wasi:http/types@0.2.10";
import type { Exchange } from "./fetch.ts";

/** The most that WASI takes in one blocking write. */
const WRITE_SIZE = 4096;
const READ_SIZE = 1n << 20n;
const LONGEST_WAIT_MS = 16;
const WITHOUT_BODY = [204, 205, 304];

function tagOf(error: unknown): string | undefined {
  return (error as { payload?: { tag: string } } | undefined)?.payload?.tag;
}

function failed(url: string, code: string): TypeError {
  return new TypeError(`${url} failed: ${code.replaceAll("-", " ")}`);
}

/** Tries again after ever longer timers, since the engine's event loop cannot wait on our handles. */
async function until<T>(signal: AbortSignal, attempt: () => T | undefined): Promise<T> {
  for (let wait = 0; ; wait = Math.min(wait + 1, LONGEST_WAIT_MS)) {
    if (signal.aborted) throw signal.reason;
    const value = attempt();
    if (value !== undefined) return value;
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

function writeBody(outgoing: OutgoingBody, bytes: Uint8Array): void {
  try {
    using stream = outgoing.write();
    for (let at = 0; at < bytes.length; at += WRITE_SIZE) stream.blockingWriteAndFlush(bytes.subarray(at, at + WRITE_SIZE));
  } catch {
    // The response says why.
    return outgoing[Symbol.dispose]();
  }
  OutgoingBody.finish(outgoing, undefined);
}

function start({ url, method, headers, body }: Exchange): FutureIncomingResponse {
  const { protocol, host, pathname, search, username, password } = new URL(url);
  if (!["http:", "https:"].includes(protocol) || username || password) {
    throw new TypeError(`${url} is not an http or https URL without credentials`);
  }
  const fields = new Fields();
  const sent = [...headers].filter(([name]) => name !== "content-length");
  if (body) sent.push(["content-length", String(body.byteLength)]);
  for (const [name, value] of sent) {
    try {
      fields.append(name, Uint8Array.from(value, (character) => character.charCodeAt(0)));
    } catch (error) {
      // As in a browser, headers such as `host` and `connection` are left out.
      if (tagOf(error) !== "forbidden") throw new TypeError(`the header ${name} cannot be sent`, { cause: error });
    }
  }
  const request = new OutgoingRequest(fields);
  request.setMethod({ tag: "other", val: method });
  request.setScheme({ tag: protocol === "https:" ? "HTTPS" : "HTTP" });
  request.setAuthority(host);
  request.setPathWithQuery(pathname + search);
  const outgoing = body && request.body();
  let future: FutureIncomingResponse;
  try {
    future = handle(request, undefined);
  } catch (error) {
    throw failed(url, tagOf(error) ?? String(error));
  }
  if (outgoing) writeBody(outgoing, new Uint8Array(body));
  return future;
}

function bodyOf(response: IncomingResponse, { url, signal }: Exchange): ReadableStream<Uint8Array> {
  const body = response.consume();
  const stream = body.stream();
  let open = true;
  function close(): void {
    if (open) for (const resource of [stream, body]) resource[Symbol.dispose]();
    open = false;
  }
  function read(): Uint8Array | null | undefined {
    try {
      const chunk = open ? stream.read(READ_SIZE) : null;
      return chunk?.length === 0 ? undefined : chunk;
    } catch (error) {
      if (tagOf(error) === "closed") return null;
      throw failed(url, "the response was cut short");
    }
  }
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const chunk = await until(signal, read).catch((error: unknown) => {
      close();
      throw error;
    });
    if (chunk) return controller.enqueue(chunk);
    if (open) controller.close();
    close();
  }
  return new ReadableStream({ pull, cancel: close });
}

export async function send(exchange: Exchange): Promise<Response> {
  using future = start(exchange);
  using arrival = future.subscribe();
  const { val: outcome } = await until(exchange.signal, () => (arrival.ready() ? future.get() : undefined));
  if (outcome.tag === "err") throw failed(exchange.url, outcome.val.tag);
  using response = outcome.val;
  using fields = response.headers();
  const headers = fields.entries().map(([name, value]): [string, string] => [name, String.fromCharCode(...value)]);
  const status = response.status();
  const body = WITHOUT_BODY.includes(status) ? null : bodyOf(response, exchange);
  return Object.defineProperty(new Response(body, { status, headers }), "url", { value: exchange.url });
}
