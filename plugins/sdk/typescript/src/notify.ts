/** Messages to clients. For the operator's log, use `console`. */

import { host } from "./host.ts";
import { wellFormed } from "./values/write.ts";
import type { Level, ListKind } from "./wit.ts";

/** Reports progress, if the client asked for it. `done` must rise from one report to the next. */
export function progress(done: number, total?: number, message?: string): void {
  host().notify.progress(done, total, message);
}

/** Sends text, or any JSON value, to the client's log. */
export function log(level: Level, data: unknown): void {
  host().notify.log(level, wellFormed(JSON.stringify(data ?? null)));
}

/** Tells clients to fetch a list again, and the host to run the function given to `dynamic`. */
export function listChanged(list: ListKind): void {
  host().notify.listChanged(list);
}

/** Tells the subscribers of one of this plugin's resources to read it again. */
export function resourceUpdated(uri: string): void {
  host().notify.resourceUpdated(uri);
}
