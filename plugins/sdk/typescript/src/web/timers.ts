/** The web's timers, which are numbers. */

import { type Alarm, LONGEST_WAIT, clearAlarm, setAlarm } from "../engine/alarms.ts";
import { catchingStrays } from "../stray.ts";

type Callback = (...args: unknown[]) => void;

const queueJob = globalThis.queueMicrotask;
const waiting = new Map<number, Alarm>();
let lastId = 0;

function checked(callback: Callback): Callback {
  if (typeof callback !== "function") throw new TypeError("the callback must be a function");
  return catchingStrays(callback);
}

function start(callback: Callback, milliseconds: unknown, args: unknown[], repeats: boolean): number {
  const run = checked(callback);
  const delay = Math.min(Math.max(Number(milliseconds) || 0, 0), LONGEST_WAIT);
  const id = ++lastId;
  function ring(): void {
    if (repeats) waiting.set(id, setAlarm(delay, ring));
    else waiting.delete(id);
    run(...args);
  }
  waiting.set(id, setAlarm(delay, ring));
  return id;
}

export function setTimeout(callback: Callback, milliseconds?: number, ...args: unknown[]): number {
  return start(callback, milliseconds, args, false);
}

export function setInterval(callback: Callback, milliseconds?: number, ...args: unknown[]): number {
  return start(callback, milliseconds, args, true);
}

export function clearTimeout(id?: number): void {
  const alarm = waiting.get(Number(id));
  if (alarm) clearAlarm(alarm);
  waiting.delete(Number(id));
}

export function queueMicrotask(callback: Callback): void {
  queueJob(checked(callback));
}
