import { Body, copy, take } from "./body.ts";

/** The options that only a browser acts on, with what a request says where they are not given. */
const KEPT_OPTIONS = { cache: "default", credentials: "same-origin", integrity: "", keepalive: false, mode: "cors", referrer: "about:client", referrerPolicy: "" };

function methodOf(given: string): string {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(given) || /^(connect|trac[ek])$/i.test(given)) throw new TypeError(`"${given}" is no method that can be sent`);
  return /^(delete|get|head|options|patch|post|put)$/i.test(given) ? given.toUpperCase() : given;
}

export class Request extends Body {
  readonly #url: string;
  readonly #method: string;
  readonly #redirect: RequestRedirect;
  readonly #options: RequestInit;
  #signal: AbortSignal | undefined;

  constructor(input: Request | URL | string, init?: RequestInit | null) {
    const base = input instanceof Request ? input : undefined;
    const method = methodOf(String(init?.method ?? base?.method ?? "GET"));
    const body = init?.body ?? (base && take(base));
    if (body !== undefined && body !== null && (method === "GET" || method === "HEAD")) throw new TypeError("Request with GET/HEAD method cannot have body.");
    super(body, init?.headers ?? base?.headers);
    this.#url = base?.url ?? new URL(String(input)).href;
    this.#method = method;
    this.#redirect = init?.redirect ?? base?.redirect ?? "follow";
    this.#signal = init?.signal === undefined ? base?.signal : (init.signal ?? undefined);
    this.#options = { ...(base && base.#options), ...init, body: undefined };
  }

  static {
    for (const [name, usual] of Object.entries(KEPT_OPTIONS)) {
      Object.defineProperty(this.prototype, name, {
        get(this: Request) {
          return Reflect.get(this.#options, name) ?? usual;
        },
        configurable: true,
      });
    }
  }

  get url(): string {
    return this.#url;
  }

  get method(): string {
    return this.#method;
  }

  get redirect(): RequestRedirect {
    return this.#redirect;
  }

  get signal(): AbortSignal {
    return (this.#signal ??= new AbortController().signal);
  }

  get duplex(): string {
    return "half";
  }

  clone(): Request {
    const { method, headers, redirect, signal } = this;
    return new Request(this.#url, { ...this.#options, method, headers, redirect, signal, body: copy(this) as BodyInit });
  }
}
