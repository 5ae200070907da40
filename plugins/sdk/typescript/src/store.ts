/** Lasting state, private to the plugin, with values kept as JSON. */

import { host } from "./host.ts";
import { milliseconds } from "./json.ts";
import type { Scope } from "./wit.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder();

function encode(value: unknown): Uint8Array {
  return encoder.encode(JSON.stringify(value ?? null));
}

function decode<T>(bytes: Uint8Array | undefined): T | undefined {
  return bytes && (JSON.parse(decoder.decode(bytes)) as T);
}

/** One scope of the plugin's store. */
class Store {
  readonly #scope: Scope;
  readonly #ttlMs: bigint | undefined;

  constructor(scope: Scope, ttlMs?: bigint) {
    this.#scope = scope;
    this.#ttlMs = ttlMs;
  }

  /** The same entries, where each one written expires after `ms` milliseconds. */
  expiring(ms: number): Store {
    return new Store(this.#scope, milliseconds(ms));
  }

  /** The value under `key`. */
  get<T = unknown>(key: string): T | undefined {
    return decode(host().store.get(this.#scope, key));
  }

  /** Stores a value. */
  set(key: string, value: unknown): void {
    host().store.set(this.#scope, key, encode(value), this.#ttlMs);
  }

  /** Removes an entry, if there is one. */
  delete(key: string): void {
    host().store.delete(this.#scope, key);
  }

  /**
   * Replaces a value atomically and returns the new one. `change` runs again whenever another call
   * has written the entry first, and must not be async.
   */
  update<T>(key: string, change: (old: T | undefined) => T): T {
    for (;;) {
      const old = host().store.get(this.#scope, key);
      const value = change(decode(old));
      if (value instanceof Promise) throw new TypeError("the function given to update must not be async");
      if (host().store.swap(this.#scope, key, old, encode(value), this.#ttlMs)) return value;
    }
  }

  /** Every key that starts with `prefix`, in order. */
  keys(prefix = ""): string[] {
    const keys: string[] = [];
    for (;;) {
      const page = host().store.keys(this.#scope, prefix, keys.at(-1));
      if (page.length === 0) return keys;
      keys.push(...page);
    }
  }
}

export type { Store };

/** The entries that all of the plugin's callers share. */
export const plugin: Store = new Store("plugin");

/** The entries of the current caller alone. */
export const caller: Store = new Store("caller");
