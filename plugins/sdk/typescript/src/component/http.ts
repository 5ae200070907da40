/** One HTTP exchange, through WASI. */

import { handle } from "wasi:http/outgoing-handler@0.2.10";
import { Fields, type FutureIncomingResponse, OutgoingBody, OutgoingRequest } from "wasi:http/types@0.2.10";
import type { Pollable } from "wasi:io/poll@0.2.10";
import { whenReady } from "../engine/loop.ts";
import { WRITE_SIZE } from "../engine/output.ts";
import { asLatin1 } from "../web/bytes.ts";
import type { Exchange } from "./fetch.ts";
import { endWithCall } from "./leftovers.ts";

export interface Answer {
  status: number;
  headers: [name: string, value: string][];
  /** The next part of the body, as it was sent. Nothing at its end, or after `close`. */
  read(): Promise<Uint8Array | undefined>;
  close(): void;
}

/** A converted server's adapter sees each request before it is sent, and may change it. */
export const outgoing = { prepare: (request: Exchange): Exchange => request };

const READ_SIZE = 1n << 20n;

/** The codes by which packages tell a failure that is worth another try. */
const NODE_CODES: [RegExp, string][] = [
  [/denied|prohibited/, "EACCES"],
  [/refused/, "ECONNREFUSED"],
  [/timeout/, "ETIMEDOUT"],
  [/DNS|not-found/, "ENOTFOUND"],
  [/unavailable|unroutable/, "EHOSTUNREACH"],
  [/certificate/, "UNABLE_TO_VERIFY_LEAF_SIGNATURE"],
  [/URI/, "ERR_INVALID_URL"],
];

/** The case of the error that a WASI call has thrown. That of a stream may come with a handle, which is dropped. */
function tagOf(error: unknown): string | undefined {
  const { payload } = (error ?? {}) as { payload?: { tag: string; val?: Partial<Disposable> } };
  payload?.val?.[Symbol.dispose]?.();
  return payload?.tag;
}

function failed(url: string, tag: string): TypeError {
  const reason = tag.replaceAll("-", " ");
  const code = NODE_CODES.find(([pattern]) => pattern.test(tag))?.[1] ?? "ECONNRESET";
  return new TypeError(`${url} failed: ${reason}`, { cause: Object.assign(new Error(reason), { code }) });
}

function writeBody(body: OutgoingBody, bytes: Uint8Array): void {
  try {
    using stream = body.write();
    for (let at = 0; at < bytes.length; at += WRITE_SIZE) stream.blockingWriteAndFlush(bytes.subarray(at, at + WRITE_SIZE));
  } catch (error) {
    // The response says why.
    tagOf(error);
    return body[Symbol.dispose]();
  }
  OutgoingBody.finish(body, undefined);
}

function fieldsOf({ method, headers, body }: Exchange): Fields {
  const fields = new Fields();
  const sent = headers.filter(([name]) => name !== "content-length");
  if (body || ["POST", "PUT", "PATCH"].includes(method)) sent.push(["content-length", String(body?.length ?? 0)]);
  for (const [name, value] of sent) {
    try {
      fields.append(name, Uint8Array.from(value, (character) => character.charCodeAt(0)));
    } catch (error) {
      // As in a browser, headers such as `host` and `connection` are left out.
      if (tagOf(error) === "forbidden") continue;
      fields[Symbol.dispose]();
      throw new TypeError(`the header ${name} cannot be sent`, { cause: error });
    }
  }
  return fields;
}

function start(exchange: Exchange): FutureIncomingResponse {
  const { url, target, method, body } = exchange;
  const { protocol, host, pathname, search, username, password } = new URL(url);
  if (!["http:", "https:"].includes(protocol) || username || password) {
    throw new TypeError(`${url} is not an http or https URL without credentials`);
  }
  const request = new OutgoingRequest(fieldsOf(exchange));
  try {
    request.setMethod({ tag: "other", val: method });
    request.setScheme({ tag: protocol === "https:" ? "HTTPS" : "HTTP" });
    request.setAuthority(host);
    request.setPathWithQuery(target ?? pathname + search);
  } catch {
    request[Symbol.dispose]();
    throw failed(url, "HTTP-request-URI-invalid");
  }
  const sink = body && request.body();
  let future: FutureIncomingResponse;
  try {
    future = handle(request, undefined);
  } catch (error) {
    sink?.[Symbol.dispose]();
    throw failed(url, tagOf(error) ?? String(error));
  }
  if (sink) writeBody(sink, body);
  return future;
}

/** The handles of one exchange. */
class Held {
  isOpen = true;
  /** Why it was closed, if its owner did not do that. */
  #failure: { reason: unknown } | undefined;
  readonly #resources: Disposable[] = [];
  readonly #forget: () => void;
  #wait: Disposable | undefined;

  constructor({ url, signal }: Exchange) {
    const abort = (): void => this.fail(signal.reason);
    const forget = endWithCall(() => this.fail(failed(url, "the call that made the request has ended")));
    signal.addEventListener("abort", abort);
    this.#forget = () => {
      forget();
      signal.removeEventListener("abort", abort);
    };
  }

  add<T extends Disposable>(resource: T): T {
    this.#resources.push(resource);
    return resource;
  }

  /** Tries again each time that the source is ready, or the exchange is closed. */
  async until<T>(source: { subscribe(): Pollable }, attempt: () => T | undefined): Promise<T> {
    for (let value = attempt(); ; value = attempt()) {
      if (value !== undefined) return value;
      await new Promise<void>((wake) => (this.#wait = whenReady(source.subscribe(), wake)));
    }
  }

  /** The last comes first, since a handle must be dropped before the one that it was made from. */
  drop(): void {
    this.#wait?.[Symbol.dispose]();
    for (const resource of this.#resources.splice(0).reverse()) resource[Symbol.dispose]();
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.drop();
    this.#forget();
  }

  fail(reason: unknown): void {
    this.#failure ??= { reason };
    this.close();
  }

  check(): void {
    if (this.#failure) throw this.#failure.reason;
  }
}

async function receive(future: FutureIncomingResponse, held: Held, url: string): Promise<Answer> {
  const { val: outcome } = await held.until(future, () => {
    held.check();
    return future.get();
  });
  held.drop();
  if (outcome.tag === "err") throw failed(url, outcome.val.tag);
  using response = outcome.val;
  using fields = response.headers();
  held.check();
  const stream = held.add(held.add(response.consume()).stream());
  function attempt(): Uint8Array | null | undefined {
    try {
      const chunk = held.isOpen ? stream.read(READ_SIZE) : null;
      if (chunk) return chunk.length > 0 ? chunk : undefined;
    } catch (error) {
      if (tagOf(error) === "closed") held.close();
      else held.fail(failed(url, "the response was cut short"));
    }
    held.check();
    return null;
  }
  return {
    status: response.status(),
    headers: fields.entries().map(([name, value]) => [name, asLatin1(value)]),
    read: async () => (await held.until(stream, attempt)) ?? undefined,
    close: () => held.close(),
  };
}

export async function exchange(request: Exchange): Promise<Answer> {
  if (request.signal.aborted) throw request.signal.reason;
  const held = new Held(request);
  try {
    return await receive(held.add(start(outgoing.prepare(request))), held, request.url);
  } catch (error) {
    held.close();
    throw error;
  }
}
