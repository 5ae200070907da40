/** The event loop. It runs only within a call, and waits in the host. */

import { subscribeDuration } from "wasi:clocks/monotonic-clock@0.2.10";
import { type Pollable, poll } from "wasi:io/poll@0.2.10";
import { alarms } from "./alarms.ts";
import { now, skipTo } from "./clock.ts";
import { isBuilding, natives } from "./natives.ts";

export const { runJobs } = natives;

const waiting = new Map<Pollable, () => void>();

/** Takes the pollable, and drops it before `wake` is called. Disposing of the result ends the wait early. */
export function whenReady(pollable: Pollable, wake: () => void): Disposable {
  function end(): void {
    if (!waiting.delete(pollable)) return;
    pollable[Symbol.dispose]();
    wake();
  }
  waiting.set(pollable, end);
  return { [Symbol.dispose]: end };
}

function pollFor(milliseconds: number | undefined): void {
  const pollables = [...waiting.keys()];
  const timer = milliseconds === undefined ? undefined : subscribeDuration(BigInt(Math.ceil(Math.max(milliseconds, 0) * 1e6)));
  const ready = poll(timer ? [...pollables, timer] : pollables);
  timer?.[Symbol.dispose]();
  for (const index of ready) waiting.get(pollables[index] as Pollable)?.();
}

/** It rings one alarm at most, so that the promises which that settles go before the next. */
function takeTurn(): void {
  const first = alarms[0];
  if (isBuilding) skipTo(first?.due ?? 0);
  const wait = first && first.due - now();
  if (waiting.size > 0 || (wait ?? 0) > 0) pollFor(wait);
  if (alarms[0] && alarms[0].due <= now()) alarms.shift()?.ring();
}

/** @returns False if nothing is left that could bring it about. */
export function runUntil(isDone: () => boolean): boolean {
  for (runJobs(); !isDone(); runJobs()) {
    if (waiting.size === 0 && alarms.length === 0) return false;
    takeTurn();
  }
  return true;
}

/** Rings the alarms that are due by then, and waits for nothing. It stops after `most`, as each may set another. */
export function ringUntil(time: number, most: number): void {
  for (let rung = 0; rung < most && alarms[0] && alarms[0].due <= time; rung++) {
    if (isBuilding) skipTo(alarms[0].due);
    alarms.shift()?.ring();
    runJobs();
  }
}
