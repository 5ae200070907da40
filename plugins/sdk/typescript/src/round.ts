/** One run of a handler, which ends with a result or with a pause that the host resumes. */

import { toFailure } from "./failure.ts";
import { host } from "./host.ts";
import { parseOptional } from "./json.ts";
import { unlessStray } from "./stray.ts";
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

let current: Round | undefined;

function round(): Round {
  if (!current) throw new Error("only tools, resources and prompts can ask the client, use once or become a task");
  return current;
}

/** Unwinds a handler. The round remembers why, so a `catch` that swallows this changes nothing. */
class Pause extends Error {
  override name = "Pause";
  override message = "the call is paused, and will run again from its top";
}

export function isPaused(): boolean {
  return round().asTask || round().requests.size > 0;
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

/** Runs one round of a call, and turns a pause into what the host needs to resume it. */
export async function runRound<T>(run: () => Promise<T>): Promise<wit.Result<T, wit.Interruption>> {
  current = { requests: new Map(), asTask: false, underWay: [], started: new Map() };
  try {
    try {
      const result = await unlessStray(run());
      if (!isPaused()) return { tag: "ok", val: result };
    } catch (error) {
      if (!isPaused()) throw error;
    }
    return { tag: "err", val: await pause(current) };
  } catch (error) {
    return { tag: "err", val: { tag: "fail", val: toFailure(error) } };
  } finally {
    current = undefined;
  }
}
