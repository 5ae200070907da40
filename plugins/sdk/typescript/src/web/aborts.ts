import { setAlarm } from "../engine/alarms.ts";
import { hasHost, outsideCall } from "../host.ts";
import { Event, EventTarget } from "./events.ts";

type Handler = ((event: Event) => void) | null;

/** Only this file may make a signal or abort one. */
const OWN = Symbol();
let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal extends EventTarget {
  #aborted = false;
  #reason: unknown;
  #handler: Handler | undefined;

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.#aborted) return;
      signal.#aborted = true;
      signal.#reason = reason;
      signal.dispatchEvent(new Event("abort"));
    };
  }

  constructor(key: symbol) {
    super();
    if (key !== OWN) throw new TypeError("Illegal constructor");
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(OWN);
    abort(signal, reason);
    return signal;
  }

  static timeout(milliseconds: number): AbortSignal {
    if (!hasHost()) throw outsideCall("AbortSignal.timeout");
    if (!(milliseconds >= 0 && milliseconds <= Number.MAX_SAFE_INTEGER)) throw new TypeError(`${milliseconds} is no number of milliseconds`);
    const signal = new AbortSignal(OWN);
    setAlarm(Number(milliseconds), () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")));
    return signal;
  }

  static any(given: Iterable<AbortSignal>): AbortSignal {
    const sources = [...given];
    const signal = new AbortSignal(OWN);
    function follow(): void {
      for (const source of sources) source.removeEventListener("abort", follow);
      abort(signal, sources.find(({ aborted }) => aborted)?.reason);
    }
    for (const source of sources) source.addEventListener("abort", follow);
    if (sources.some(({ aborted }) => aborted)) follow();
    return signal;
  }

  get aborted(): boolean {
    return this.#aborted;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): Handler {
    return this.#handler ?? null;
  }

  set onabort(handler: Handler) {
    if (this.#handler === undefined) this.addEventListener("abort", (event) => this.#handler?.call(this, event));
    this.#handler = typeof handler === "function" ? handler : null;
  }

  throwIfAborted(): void {
    if (this.#aborted) throw this.#reason;
  }
}

export class AbortController {
  readonly #signal = new AbortSignal(OWN);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}
