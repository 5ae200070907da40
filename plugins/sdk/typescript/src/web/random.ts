/** `Math.random`. QuickJS's own is seeded as the engine starts, so every instance of a snapshot would repeat it. */

import { isBuilding } from "../engine/natives.ts";

const getRandomValues = crypto.getRandomValues.bind(crypto);
const pool = new Uint32Array(512);
let next = pool.length;
let drawsInBuild = 0;

export function random(): number {
  // Libraries draw ids for their own use as they load. The pool stays empty, and so out of the snapshot.
  if (isBuilding) return (++drawsInBuild * Math.SQRT2) % 1;
  if (next === pool.length) {
    getRandomValues(pool);
    next = 0;
  }
  return (((pool[next++] as number) >>> 11) * 2 ** 32 + (pool[next++] as number)) / 2 ** 53;
}
