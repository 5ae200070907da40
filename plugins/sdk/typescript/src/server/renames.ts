/**
 * A snapshot holds the stand-ins and the UUIDs that a server had in the build, in any number of copies. Each instance
 * has its own, which take the place of those in all that the server sends.
 */

import type { Exchange } from "../component/fetch.ts";
import { asLatin1 } from "../web/bytes.ts";

/** From what the snapshot holds to the instance's own, which is as long. */
export const renames = new Map<string, string>();

export function outward(text: string): string {
  for (const [held, own] of renames) text = text.replaceAll(held, own);
  return text;
}

export function inward(text: string): string {
  for (const [held, own] of renames) text = text.replaceAll(own, held);
  return text;
}

function inHeader(value: string): string {
  const login = /^Basic ([A-Za-z0-9+/]{4})+([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/.test(value) && atob(value.slice("Basic ".length));
  return login ? `Basic ${btoa(outward(login))}` : outward(value);
}

function inBody(body: Uint8Array): Uint8Array {
  const text = asLatin1(body);
  const renamed = body.slice();
  for (const [held, own] of renames) {
    for (let at = text.indexOf(held); at >= 0; at = text.indexOf(held, at + 1)) renamed.set(new TextEncoder().encode(own), at);
  }
  return renamed;
}

export function inRequest(request: Exchange): Exchange {
  if (renames.size === 0) return request;
  const { url, target, headers, body } = request;
  return {
    ...request,
    url: outward(url),
    target: target && outward(target),
    headers: headers.map(([name, value]) => [name, inHeader(value)]),
    body: body && inBody(body),
  };
}
