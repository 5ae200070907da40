/** The time that timers and `performance.now` go by. It stands still during the build, unless it is moved on. */

import { now as monotonicNow } from "wasi:clocks/monotonic-clock@0.2.10";
import { isBuilding } from "./natives.ts";

let skipped = 0;

/** In milliseconds. */
export function now(): number {
  return isBuilding ? skipped : skipped + Number(monotonicNow()) / 1e6;
}

export function skipTo(time: number): void {
  skipped = Math.max(skipped, time);
}
