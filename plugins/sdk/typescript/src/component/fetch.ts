/** The standard `fetch`, made of single exchanges. */

import { REDIRECTS } from "../web/response.ts";

const MAX_REDIRECTS = 20;
const BODY_HEADERS = ["content-type", "content-length", "content-encoding", "content-language", "content-location"];
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization"];

export interface Exchange {
  url: string;
  /** The path and query to send as they are, in place of those of the URL. */
  target?: string;
  method: string;
  headers: [name: string, value: string][];
  body: Uint8Array | undefined;
  signal: AbortSignal;
}

function withDefaults(given: Headers): Headers {
  const headers = new Headers(given);
  // A part of a compressed body could not be decoded. Brotli is read, but not asked for, since its decoder is slow.
  if (!headers.has("accept-encoding")) headers.set("accept-encoding", headers.has("range") ? "identity" : "gzip, deflate");
  return headers;
}

/** Some servers send the address as raw UTF-8, and a header holds one character for each byte. */
function target(location: string, base: string): URL {
  return new URL(new TextDecoder().decode(Uint8Array.from(location, (character) => character.charCodeAt(0))), base);
}

/** Each hop is a request of its own, so the host checks each against the grants. */
export function followingRedirects(send: (exchange: Exchange) => Promise<Response>): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const headers = withDefaults(request.headers);
    const { redirect, signal } = request;
    let { method, url } = request;
    const bytes = new Uint8Array(await request.arrayBuffer());
    let body = bytes.length > 0 ? bytes : undefined;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const response = await send({ url, method, headers: [...headers], body, signal });
      const location = REDIRECTS.includes(response.status) ? response.headers.get("location") : null;
      if (location === null || redirect === "manual") {
        return hops > 0 ? Object.defineProperty(response, "redirected", { value: true }) : response;
      }
      await response.body?.cancel();
      if (redirect === "error") throw new TypeError(`${url} redirects to ${location}`);
      const next = target(location, url);
      if (next.origin !== new URL(url).origin) for (const name of CREDENTIALS) headers.delete(name);
      if (response.status === 303 ? method !== "HEAD" : response.status < 303 && method === "POST") {
        [method, body] = ["GET", undefined];
        for (const name of BODY_HEADERS) headers.delete(name);
      }
      url = next.href;
    }
    throw new TypeError(`${request.url} redirects more than ${MAX_REDIRECTS} times`);
  };
}
