/** The part of the package that Node's `fetch` comes from which works without sockets. The host pools connections, and decides on proxies. */

import { Readable } from "node:stream";

export const { fetch, File, FormData, Headers, Request, Response } = globalThis;

export class Dispatcher {
  compose(): this {
    return this;
  }

  async close(): Promise<void> {}

  async destroy(): Promise<void> {}
}

export { Dispatcher as Agent, Dispatcher as EnvHttpProxyAgent, Dispatcher as ProxyAgent, Dispatcher as RetryAgent };

let usual = new Dispatcher();

export function getGlobalDispatcher(): Dispatcher {
  return usual;
}

export function setGlobalDispatcher(dispatcher: Dispatcher): void {
  usual = dispatcher;
}

export async function request(url: string | URL, options: RequestInit & { query?: Record<string, string> } = {}): Promise<object> {
  const target = new URL(url);
  if (options.query) target.search = String(new URLSearchParams(options.query));
  const response = await fetch(target, { ...options, redirect: "manual" });
  const bytes = new Uint8Array(await response.arrayBuffer());
  const whole = new Response(bytes);
  const readers = { text: () => whole.text(), json: () => whole.json(), arrayBuffer: () => whole.arrayBuffer(), dump: async () => undefined };
  const body = Object.assign(Readable.from([Buffer.from(bytes)]), readers);
  return { statusCode: response.status, headers: Object.fromEntries(response.headers), trailers: {}, body };
}
