/** What code reads to learn that it is not in a worker. */

export const isMainThread = true;
export const threadId = 0;
export const parentPort = null;
export const workerData = null;
