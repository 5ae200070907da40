/** Node's timers, which are objects. */

import { captureAll, withCaptured } from "jco-std/async-hooks/context.js";
import { invalidArgType } from "jco-std/errors/core.js";
import { type Alarm, LONGEST_WAIT, clearAlarm, setAlarm } from "../engine/alarms.ts";
import { hasHost } from "../host.ts";
import { catchingStrays } from "../stray.ts";

type Callback = (...args: unknown[]) => void;

/** Those that are waiting, since one may be cleared by its number. */
const byId = new Map<number, Timer>();
let lastId = 0;

class Timer {
  readonly #id = ++lastId;
  readonly #delay: number;
  readonly #repeats: boolean;
  #run: (() => void) | undefined;
  #alarm: Alarm | undefined;
  #isReferenced = true;

  constructor(callback: Callback, args: unknown[], delay: number, repeats: boolean) {
    if (typeof callback !== "function") throw invalidArgType("callback", "Function", callback);
    const context = captureAll();
    this.#run = catchingStrays(() => withCaptured(context, () => callback.apply(this, args)));
    this.#delay = delay;
    this.#repeats = repeats;
    if (hasHost()) this.refresh();
    else queueMicrotask(() => this.#duringBuild());
  }

  /** Packages start timers that tidy up as they load, and mark them with `unref`. Those are not missed. */
  #duringBuild(): void {
    if (this.#delay === 0) this.#fire();
    else if (this.#run && this.#isReferenced) console.warn("A timer that is set at the top level of a module never fires.");
  }

  #stop(): void {
    byId.delete(this.#id);
    if (this.#alarm) clearAlarm(this.#alarm);
    this.#alarm = undefined;
  }

  #fire(): void {
    this.#stop();
    if (this.#repeats) this.refresh();
    this.#run?.();
  }

  refresh(): this {
    this.#stop();
    if (!this.#run || !hasHost()) return this;
    this.#alarm = setAlarm(this.#delay, () => this.#fire());
    byId.set(this.#id, this);
    return this;
  }

  close(): this {
    this.#run = undefined;
    this.#stop();
    return this;
  }

  /** No timer keeps a call from ending, so these only keep the answer of `hasRef`. */
  ref(): this {
    this.#isReferenced = true;
    return this;
  }

  unref(): this {
    this.#isReferenced = false;
    return this;
  }

  hasRef(): boolean {
    return this.#isReferenced;
  }

  [Symbol.toPrimitive](): number {
    return this.#id;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

function delayOf(milliseconds: unknown): number {
  const delay = Number(milliseconds);
  return delay >= 1 && delay <= LONGEST_WAIT ? delay : 1;
}

export function setTimeout(callback: Callback, milliseconds?: number, ...args: unknown[]): Timer {
  return new Timer(callback, args, delayOf(milliseconds), false);
}

export function setInterval(callback: Callback, milliseconds?: number, ...args: unknown[]): Timer {
  return new Timer(callback, args, delayOf(milliseconds), true);
}

export function setImmediate(callback: Callback, ...args: unknown[]): Timer {
  return new Timer(callback, args, 0, false);
}

export function clearTimeout(timer: Timer | number | string | undefined): void {
  (timer instanceof Timer ? timer : byId.get(Number(timer)))?.close();
}

export { clearTimeout as clearInterval, clearTimeout as clearImmediate };

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
Object.assign(setTimeout, { [PROMISIFIED]: (delay: number, value: unknown) => new Promise((resolve) => setTimeout(resolve, delay, value)) });
Object.assign(setImmediate, { [PROMISIFIED]: (value: unknown) => new Promise((resolve) => setImmediate(resolve, value)) });
