/** `events.on`. That of unenv 2.0.0-rc.24 pushes its listeners onto `Array.prototype`, and never removes them. */

import type { EventEmitter } from "node:events";
import { AbortError } from "jco-std/errors/core.js";

interface Options {
  signal?: AbortSignal;
  /** The events that end the iteration. */
  close?: string[];
}

export function on(source: EventEmitter | EventTarget, event: string, { signal, close = [] }: Options = {}): AsyncGenerator<unknown[]> {
  const heard: unknown[][] = [];
  const removers: (() => void)[] = [];
  let ending: { error?: unknown } | undefined;
  let wake: (() => void) | undefined;

  function listen(target: EventEmitter | EventTarget, name: string, listener: (...args: unknown[]) => void): void {
    if ("on" in target) target.on(name, listener);
    else target.addEventListener(name, listener);
    removers.push(() => ("on" in target ? target.off(name, listener) : target.removeEventListener(name, listener)));
  }

  function end(how: { error?: unknown }): void {
    ending ??= how;
    for (const remove of removers.splice(0)) remove();
    wake?.();
  }

  const aborted = (): Error => new AbortError(undefined, { cause: signal?.reason });
  if (signal?.aborted) throw aborted();
  if (signal) listen(signal, "abort", () => end({ error: aborted() }));
  if (event !== "error" && "on" in source) listen(source, "error", (error) => end({ error }));
  for (const name of close) listen(source, name, () => end({}));
  listen(source, event, (...args) => {
    heard.push(args);
    wake?.();
  });

  return (async function* () {
    try {
      while (heard.length > 0 || !ending) {
        const next = heard.shift();
        if (next) yield next;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
      if ("error" in ending) throw ending.error;
    } finally {
      end({});
    }
  })();
}
