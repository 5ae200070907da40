import { Body, copy } from "./body.ts";

export const WITHOUT_BODY = [204, 205, 304];
export const REDIRECTS = [301, 302, 303, 307, 308];

/** What a response that `fetch` has received has, and no constructor can give. */
interface Received {
  status: number;
  url: string;
  type: ResponseType;
}

export let asReceived: (response: Response, received: Received) => Response;

export class Response extends Body {
  readonly #statusText: string;
  #received: Received;

  static {
    asReceived = (response, received) => {
      response.#received = received;
      return response;
    };
  }

  constructor(body?: unknown, init?: ResponseInit | null) {
    const status = Math.trunc(Number(init?.status ?? 200));
    if (!(status >= 200 && status <= 599)) throw new RangeError("A response's status must be from 200 to 599");
    if (body !== undefined && body !== null && WITHOUT_BODY.includes(status)) throw new TypeError(`A response with the status ${status} has no body`);
    super(body, init?.headers);
    this.#statusText = String(init?.statusText ?? "");
    this.#received = { status, url: "", type: "default" };
  }

  static error(): Response {
    return asReceived(new Response(), { status: 0, url: "", type: "error" });
  }

  static redirect(url: string | URL, status = 302): Response {
    if (!REDIRECTS.includes(status)) throw new RangeError(`${status} is not the status of a redirect`);
    return new Response(null, { status, headers: { location: new URL(url).href } });
  }

  static json(value: unknown, init?: ResponseInit): Response {
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError("The value has no JSON");
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(text, { ...init, headers });
  }

  get status(): number {
    return this.#received.status;
  }

  get statusText(): string {
    return this.#statusText;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status <= 299;
  }

  get url(): string {
    return this.#received.url;
  }

  get type(): ResponseType {
    return this.#received.type;
  }

  /** `fetch` sets it on the response itself. */
  get redirected(): boolean {
    return false;
  }

  clone(): Response {
    const clone = new Response(copy(this), { statusText: this.#statusText, headers: this.headers });
    return Object.defineProperty(asReceived(clone, this.#received), "redirected", { value: this.redirected });
  }
}
