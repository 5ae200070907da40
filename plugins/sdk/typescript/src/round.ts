/** One run of a handler, which ends with a result or with a pause that the host resumes. */

import { type Eventually, isPending } from "./eventually.ts";
import { toFailure } from "./failure.ts";
import { host } from "./host.ts";
import { parseOptional } from "./json.ts";
import { takeScheduled, unlessStray } from "./stray.ts";
import type * as wit from "./wit.ts";

interface Round {
  requests: Map<string, wit.InputRequest>;
  asTask: boolean;
  /** Work that must end before a pause, or its question or its value would be lost. */
  underWay: Promise<unknown>[];
  /** The work that `once` has started in this round. */
  started: Map<string, Promise<unknown>>;
  /** The values of `once`, read from the call's state on first use. */
  done?: Map<string, { value?: unknown }>;
}

let running = false;
/** Made on first use, since most handlers never pause. */
let current: Round | undefined;

function round(): Round {
  if (!running) throw new Error("only tools, resources and prompts can ask the client, use once or become a task");
  return (current ??= { requests: new Map(), asTask: false, underWay: [], started: new Map() });
}

/** Unwinds a handler. The round remembers why, so a `catch` that swallows this changes nothing. */
class Pause extends Error {
  override name = "Pause";
  override message = "the call is paused, and will run again from its top";
}

function isPaused(): boolean {
  return current !== undefined && (current.asTask || current.requests.size > 0);
}

export function pauseToAsk(request: wit.InputRequest): never {
  round().requests.set(request.key, request);
  throw new Pause();
}

/** Holds back the round's pause until `work` has ended. */
export function track<T>(work: () => Promise<T>): Promise<T> {
  const { underWay } = round();
  const promise = work();
  underWay.push(promise.catch(() => undefined));
  return promise;
}

/**
 * Runs `work` in the first round that gets here, and gives later rounds the same value, through JSON.
 *
 * The value travels with the request. A client that sends an old round again runs what came after
 * that round again, so use the store for what must never repeat.
 */
export function once<T>(key: string, work: () => T | Promise<T>): Promise<T> {
  const { started } = round();
  const done = (round().done ??= new Map(parseOptional<[string, { value?: unknown }][]>(host().context.state())));
  const run = async (): Promise<unknown> => {
    if (!done.has(key)) done.set(key, { value: await work() });
    return done.get(key)?.value;
  };
  if (!started.has(key)) started.set(key, track(run));
  return started.get(key) as Promise<T>;
}

/** Makes the rest of a tool a task, where the client has tasks. The tool runs again from its top. */
export function continueAsTask(): void {
  if (host().context.inTask()) return;
  round().asTask = true;
  throw new Pause();
}

async function pause(paused: Round): Promise<wit.Interruption> {
  for (const work of paused.underWay) await work;
  const state = paused.done ? JSON.stringify([...paused.done]) : host().context.state();
  if (paused.requests.size === 0) return { tag: "continue-as-task", val: state };
  return { tag: "ask", val: { requests: [...paused.requests.values()], state } };
}

export type Outcome<T> = wit.Result<T, wit.Interruption>;

/** Turns an exception into a result, or throws it again to fail the call. */
type Recover<T> = (error: unknown) => T;

/** Runs one round of a call, and turns a pause into what the host needs to resume it. */
export function runRound<T>(run: () => Eventually<T>, recover?: Recover<T>): Eventually<Outcome<T>> {
  running = true;
  let result: Eventually<T>;
  try {
    result = run();
    if (isPending(result)) return finishRound(result, recover);
  } catch (error) {
    return finishRound(Promise.reject(error), recover);
  }
  // What the handler started and did not wait for may yet pause the round or throw.
  if (takeScheduled() || current) return finishRound(Promise.resolve(result), recover);
  running = false;
  return { tag: "ok", val: result };
}

async function finishRound<T>(work: PromiseLike<T>, recover: Recover<T> | undefined): Promise<Outcome<T>> {
  try {
    try {
      const result = await unlessStray(work);
      if (!isPaused()) return { tag: "ok", val: result };
    } catch (error) {
      if (!isPaused()) {
        if (!recover) throw error;
        return { tag: "ok", val: recover(error) };
      }
    }
    return { tag: "err", val: await pause(round()) };
  } catch (error) {
    return { tag: "err", val: { tag: "fail", val: toFailure(error) } };
  } finally {
    running = false;
    current = undefined;
  }
}
