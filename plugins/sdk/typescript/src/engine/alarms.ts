/** What every timer is made of. An alarm holds none of the host's handles, and rings only while the loop runs. */

import { now } from "./clock.ts";

export interface Alarm {
  due: number;
  ring(): void;
}

export const LONGEST_WAIT = 2 ** 31 - 1;

/** In the order in which they are due. */
export const alarms: Alarm[] = [];

/** The number of alarms that are due by then. */
function placeFor(due: number): number {
  let [low, high] = [0, alarms.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((alarms[middle] as Alarm).due <= due) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function setAlarm(milliseconds: number, ring: () => void): Alarm {
  const alarm = { due: now() + milliseconds, ring };
  alarms.splice(placeFor(alarm.due), 0, alarm);
  return alarm;
}

export function clearAlarm(alarm: Alarm): void {
  const place = alarms.lastIndexOf(alarm, placeFor(alarm.due));
  if (place >= 0) alarms.splice(place, 1);
}
