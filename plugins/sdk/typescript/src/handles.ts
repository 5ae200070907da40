/**
 * Handles, for tools that work in steps: one call returns a handle, and the next is given it.
 *
 * A handle cannot be guessed, expires, and works only for the caller who got it. Handles live in
 * the caller's scope of the store, under keys that start with `toolbay/handle/`.
 */

import { Failure } from "./failure.ts";
import * as store from "./store.ts";

function key(handle: string): string {
  return `toolbay/handle/${handle}`;
}

/** Keeps a value for `lifetimeMs` milliseconds, and returns its handle. */
export function create(value: unknown, lifetimeMs: number): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const handle = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  store.caller.expiring(lifetimeMs).set(key(handle), value);
  return handle;
}

/** The value behind a handle. Throws a failure that tells the model to start again. */
export function get<T = unknown>(handle: string): T {
  const value = store.caller.get<T>(key(handle));
  if (value === undefined) throw Failure.notFound("The handle is unknown or has expired; start again.");
  return value;
}

/** Replaces the value behind a live handle, which then lasts for another `lifetimeMs`. */
export function set(handle: string, value: unknown, lifetimeMs: number): void {
  get(handle);
  store.caller.expiring(lifetimeMs).set(key(handle), value);
}

/** Ends a handle. */
export function release(handle: string): void {
  store.caller.delete(key(handle));
}
