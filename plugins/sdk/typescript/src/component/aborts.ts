/** Mends what the engine gets wrong about aborting. */

import { hasHost, outsideCall } from "../host.ts";
import { setAlarm } from "./alarms.ts";

const { abort } = AbortSignal;

// The engine's needs an argument.
AbortSignal.abort = (reason?: unknown) => abort.call(AbortSignal, reason);

// What the engine's throws cannot be caught, and ends the instance.
AbortSignal.prototype.throwIfAborted = function (): void {
  if (this.aborted) throw this.reason;
};

// The engine's holds handles until its time is up.
AbortSignal.timeout = (milliseconds) => {
  if (!hasHost()) throw outsideCall("AbortSignal.timeout");
  if (!(milliseconds >= 0 && milliseconds <= Number.MAX_SAFE_INTEGER)) throw new TypeError(`${milliseconds} is no number of milliseconds`);
  const controller = new AbortController();
  setAlarm(Number(milliseconds), () => controller.abort(new DOMException("The operation timed out.", "TimeoutError")));
  return controller.signal;
};

// The engine's garbles the reason.
AbortSignal.any = (given: Iterable<AbortSignal>) => {
  const signals = [...given];
  const controller = new AbortController();
  function follow(): void {
    for (const signal of signals) signal.removeEventListener("abort", follow);
    controller.abort(signals.find(({ aborted }) => aborted)?.reason);
  }
  for (const signal of signals) signal.addEventListener("abort", follow);
  if (signals.some(({ aborted }) => aborted)) follow();
  return controller.signal;
};

/** The engine gives the controller of a `WritableStream` no `signal`. */
function withSignal(sink: UnderlyingSink): UnderlyingSink {
  const aborter = new AbortController();
  return {
    start(controller) {
      if (!("signal" in (controller as object))) Object.defineProperty(controller, "signal", { value: aborter.signal });
      return sink.start?.(controller);
    },
    write: sink.write?.bind(sink),
    close: sink.close?.bind(sink),
    abort(reason) {
      aborter.abort(reason);
      return sink.abort?.(reason);
    },
  };
}

globalThis.WritableStream = new Proxy(WritableStream, {
  construct: (target, [sink = {}, ...rest], subclass) => Reflect.construct(target, [withSignal(sink), ...rest], subclass),
});
