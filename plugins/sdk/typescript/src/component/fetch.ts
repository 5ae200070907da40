/** The standard `fetch`, made of single exchanges. */

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODY_HEADERS = ["content-type", "content-length", "content-encoding", "content-language", "content-location"];
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization"];

export interface Exchange {
  url: string;
  method: string;
  headers: Headers;
  body: ArrayBuffer | undefined;
  signal: AbortSignal;
}

/** The engine's `Request` forgets its `redirect` option. */
export function keepingRedirectOption(engines: typeof Request): typeof Request {
  return new Proxy(engines, {
    construct(target, [input, init], subclass) {
      const value = init?.redirect ?? input?.redirect ?? "follow";
      return Object.defineProperty(Reflect.construct(target, [input, init], subclass), "redirect", { value });
    },
  });
}

/** Each hop is a request of its own, so the host checks each against the grants. */
export function followingRedirects(send: (exchange: Exchange) => Promise<Response>): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const headers = new Headers(request.headers);
    const { redirect, signal } = request;
    let { method, url } = request;
    let body = request.body ? await request.arrayBuffer() : undefined;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const response = await send({ url, method, headers, body, signal });
      const location = REDIRECTS.includes(response.status) ? response.headers.get("location") : null;
      if (location === null || redirect === "manual") {
        return hops > 0 ? Object.defineProperty(response, "redirected", { value: true }) : response;
      }
      await response.body?.cancel();
      if (redirect === "error") throw new TypeError(`${url} redirects to ${location}`);
      const next = new URL(location, url);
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
