/** An exception in a timer's callback reaches no handler. It ends the call as if the handler had thrown it. */

let endCall: ((error: unknown) => void) | undefined;
let scheduled = false;

/** Whether a callback has been scheduled since this was last asked. */
export function takeScheduled(): boolean {
  const was = scheduled;
  scheduled = false;
  return was;
}

export function unlessStray<T>(work: PromiseLike<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    endCall = reject;
    work.then(resolve, reject);
  });
}

export function reportStray(error: unknown): void {
  endCall?.(error);
}

/** For a caller that runs the event loop itself. */
export function onStray(handle: (error: unknown) => void): void {
  endCall = handle;
}

export function catchingStrays<Args extends unknown[]>(callback: (...args: Args) => void): (...args: Args) => void {
  scheduled = true;
  return (...args) => {
    try {
      callback(...args);
    } catch (error) {
      reportStray(error);
    }
  };
}
