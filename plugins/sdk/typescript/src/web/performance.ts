import { now } from "../engine/clock.ts";
import { isBuilding } from "../engine/natives.ts";

export class Performance {
  #origin: number | undefined;

  /** It is read when a call first asks, so that the time of the build does not count. */
  get timeOrigin(): number {
    return isBuilding ? Date.now() : (this.#origin ??= Date.now() - now());
  }

  now(): number {
    return now();
  }
}
