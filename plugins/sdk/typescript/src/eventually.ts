/** Promises are dear in the engine, so a call stays synchronous until something returns one. */

export type Eventually<T> = T | PromiseLike<T>;

/** Whether `await` would wait for the value. */
export function isPending<T>(value: Eventually<T>): value is PromiseLike<T> {
  return typeof (value as PromiseLike<T> | null | undefined)?.then === "function";
}

/** Gives `next` the value: at once, unless it is pending. */
export function andThen<T, U>(value: Eventually<T>, next: (value: T) => Eventually<U>): Eventually<U> {
  return isPending(value) ? Promise.resolve(value).then(next) : next(value);
}
