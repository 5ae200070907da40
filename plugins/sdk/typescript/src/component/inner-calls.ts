/** Calls of other plugins' tools, through the host's `toolbay:calls`. */

import { type Pending, find, start } from "toolbay:calls/calls@1.0.0";
import { whenReady } from "../engine/loop.ts";
import { Failure } from "../failure.ts";
import type { Host } from "../host.ts";
import { calls as outerCalls, endWithCall } from "./leftovers.ts";

/**
 * A started call takes two of the instance's handles, which a `Promise.all` over a long list would use up.
 * So the rest wait here. The host runs fewer than this side by side.
 */
const MOST_STARTED = 16;

const queued = new Set<InnerCall>();
const started = new Set<InnerCall>();

function startQueued(): void {
  for (const call of queued) {
    if (started.size >= MOST_STARTED) return;
    call.start();
  }
}

class InnerCall {
  readonly #outcome = Promise.withResolvers<string>();
  readonly #tool: string;
  readonly #args: string;
  readonly #signal: AbortSignal | undefined;
  /**
   * In a reused instance, what one call has left behind must not start or finish as part of the next.
   * It is closed and its promise never settles, so the code that awaited it does not run on either.
   */
  readonly #outerCall = outerCalls.begun;
  readonly #forget = endWithCall(() => this.#close());
  #pending: Pending | undefined;
  #wait: Disposable | undefined;

  constructor(tool: string, args: string, signal: AbortSignal | undefined) {
    this.#tool = tool;
    this.#args = args;
    this.#signal = signal;
    signal?.addEventListener("abort", this.#abort);
  }

  get result(): Promise<string> {
    return this.#outcome.promise;
  }

  start(): void {
    if (this.#outerCall !== outerCalls.begun) return this.#close();
    queued.delete(this);
    started.add(this);
    const pending = start(this.#tool, this.#args);
    this.#pending = pending;
    this.#wait = whenReady(pending.subscribe(), () => this.#finish(pending));
  }

  #finish(pending: Pending): void {
    // Ending the wait early wakes it too.
    if (!started.has(this)) return;
    if (this.#outerCall !== outerCalls.begun) return this.#close();
    try {
      this.#outcome.resolve(pending.finish());
    } catch (error) {
      const { payload } = error as { payload?: string };
      this.#outcome.reject(payload === undefined ? error : new Failure(payload));
    }
    this.#close();
    startQueued();
  }

  readonly #abort = (): void => {
    this.#outcome.reject(this.#signal?.reason);
    this.#close();
    // The same signal may be about to abort those that are next in the queue.
    void Promise.resolve().then(startQueued);
  };

  /** Dropping a call that has not finished cancels it. Its pollable must be dropped first. */
  #close(): void {
    queued.delete(this);
    started.delete(this);
    this.#wait?.[Symbol.dispose]();
    this.#pending?.[Symbol.dispose]();
    this.#signal?.removeEventListener("abort", this.#abort);
    this.#forget();
  }
}

function call(tool: string, args: string, signal: AbortSignal | undefined): Promise<string> {
  const inner = new InnerCall(tool, args, signal);
  queued.add(inner);
  startQueued();
  return inner.result;
}

export const innerCalls: Host["calls"] = { call, find };
