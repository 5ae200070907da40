import { AbortError } from "jco-std/errors/core.js";
import * as timers from "../../timers.ts";

interface Options {
  signal?: AbortSignal;
}

function waitFor<T>(start: (done: () => void) => { close(): unknown }, value: T, { signal }: Options = {}): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = start(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    function abort(): void {
      timer.close();
      reject(new AbortError(undefined, { cause: signal?.reason }));
    }
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
}

export function setTimeout<T>(delay?: number, value?: T, options?: Options): Promise<T | undefined> {
  return waitFor((done) => timers.setTimeout(done, delay), value, options);
}

export function setImmediate<T>(value?: T, options?: Options): Promise<T | undefined> {
  return waitFor(timers.setImmediate, value, options);
}

export async function* setInterval<T>(delay?: number, value?: T, options?: Options): AsyncGenerator<T | undefined> {
  for (;;) yield await setTimeout(delay, value, options);
}

export const scheduler = {
  wait: (delay: number, options?: Options) => setTimeout(delay, undefined, options),
  yield: () => setImmediate(),
};
