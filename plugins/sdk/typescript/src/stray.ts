/** An exception in a timer's callback reaches no handler. It ends the call as if the handler had thrown it. */

let endCall: ((error: unknown) => void) | undefined;

export function unlessStray<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    endCall = reject;
    work.then(resolve, reject);
  });
}

export function catchingStrays<Args extends unknown[]>(callback: (...args: Args) => void): (...args: Args) => void {
  return (...args) => {
    try {
      callback(...args);
    } catch (error) {
      endCall?.(error);
    }
  };
}
