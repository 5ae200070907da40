/** Gives the engine's `fetch` the standard handling of redirects, which it lacks. */

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODY_HEADERS = ["content-type", "content-length", "content-encoding", "content-language", "content-location"];
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization"];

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
export function followingRedirects(send: typeof fetch): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const headers = new Headers(request.headers);
    const { redirect, signal } = request;
    let { method, url } = request;
    let body = request.body ? await request.arrayBuffer() : undefined;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const response = await send(url, { method, headers, body, signal, redirect: "manual" }).catch((cause: unknown) => {
        throw signal.aborted ? cause : new TypeError(`${url} failed: its origin is not granted, or cannot be reached`, { cause });
      });
      const location = REDIRECTS.includes(response.status) ? response.headers.get("location") : null;
      if (location === null || redirect === "manual") {
        return hops > 0 ? Object.defineProperty(response, "redirected", { value: true }) : response;
      }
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
