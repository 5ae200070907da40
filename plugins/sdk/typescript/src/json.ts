import { wellFormed } from "./values/write.ts";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Sets an own property, where assigning to `__proto__` would change the object's prototype. */
export function define(object: object, key: string, value: unknown): void {
  Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function parseOptional<T>(json: string | undefined): T | undefined {
  return json === undefined ? undefined : (JSON.parse(json) as T);
}

/** The object, unless every member is undefined. */
export function unlessEmpty<T extends object>(members: T): T | undefined {
  return Object.values(members).some((member) => member !== undefined) ? members : undefined;
}

/** The `extra` field of a WIT record. */
export function extra(members: JsonObject): string | undefined {
  return unlessEmpty(members) && wellFormed(JSON.stringify(members));
}

/** A time as WIT's `u64`, which would wrap a negative number round. */
export function milliseconds(ms: number): bigint {
  return BigInt(Math.min(Math.max(Math.ceil(ms), 0), Number.MAX_SAFE_INTEGER));
}
