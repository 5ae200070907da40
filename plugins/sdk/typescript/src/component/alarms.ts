/**
 * Many timers on one timer of the engine. Each of the engine's takes two of the instance's handles until it
 * fires, so the timeouts of requests that have long ended would use them up in a reused instance.
 */

export interface Alarm {
  due: number;
  ring(): void;
}

const { setTimeout, clearTimeout } = globalThis;
export const LONGEST_WAIT = 2 ** 31 - 1;

/** In the order in which they are due. */
const queue: Alarm[] = [];
let timer: ReturnType<typeof setTimeout> | undefined;

function waitForFirst(now?: number): void {
  if (timer !== undefined) clearTimeout(timer);
  const [first] = queue;
  // Rounding errors must not make a whole number of milliseconds one more.
  const wait = first && Math.ceil(first.due - (now ?? performance.now()) - 1e-3);
  timer = wait === undefined ? undefined : setTimeout(ringFirst, Math.min(LONGEST_WAIT, Math.max(0, wait)));
}

/** It rings only one, so that the promises which that settles go before the next. */
function ringFirst(): void {
  timer = undefined;
  const alarm = queue[0] && queue[0].due <= performance.now() ? queue.shift() : undefined;
  waitForFirst();
  alarm?.ring();
}

/** The number of alarms that are due by then. */
function placeFor(due: number): number {
  let [low, high] = [0, queue.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((queue[middle] as Alarm).due <= due) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function setAlarm(milliseconds: number, ring: () => void): Alarm {
  const now = performance.now();
  const alarm = { due: now + milliseconds, ring };
  const place = placeFor(alarm.due);
  queue.splice(place, 0, alarm);
  if (place === 0) waitForFirst(now);
  return alarm;
}

export function clearAlarm(alarm: Alarm): void {
  const place = queue.lastIndexOf(alarm, placeFor(alarm.due));
  if (place >= 0) queue.splice(place, 1);
  if (place === 0) waitForFirst();
}
