import type { Host } from "../host.ts";
import type { Scope } from "../wit.ts";

type Entries = Map<string, { value: Uint8Array; expires: number }>;

/** A store in memory. Entries expire by `Date.now`, so mock timers move them on. */
export function memoryStore(caller: () => string): Host["store"] {
  const scopes = new Map<string, Entries>();

  function live(scope: Scope): Entries {
    const name = scope === "plugin" ? scope : `caller ${caller()}`;
    const entries: Entries = new Map([...(scopes.get(name) ?? [])].filter(([, { expires }]) => expires > Date.now()));
    scopes.set(name, entries);
    return entries;
  }

  const store: Host["store"] = {
    get: (scope, key) => live(scope).get(key)?.value,
    set: (scope, key, value, ttlMs) => void live(scope).set(key, { value, expires: Date.now() + Number(ttlMs ?? Infinity) }),
    delete: (scope, key) => void live(scope).delete(key),
    swap(scope, key, expected, value, ttlMs) {
      const unchanged = store.get(scope, key)?.join() === expected?.join();
      if (unchanged) store.set(scope, key, value, ttlMs);
      return unchanged;
    },
    keys: (scope, prefix, after) =>
      [...live(scope).keys()].filter((key) => key.startsWith(prefix) && (after === undefined || key > after)).sort(),
  };
  return store;
}
