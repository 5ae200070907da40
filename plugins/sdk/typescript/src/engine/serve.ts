/** Hands the host's calls to the functions that serve them. */

import { exportsOf } from "toolbay:bindings";
import { runJobs, runUntil } from "./loop.ts";
import { release } from "./memory.ts";
import { natives } from "./natives.ts";

/** Runs the loop until a promise has settled. What is no promise still has the jobs run that it has left. */
function settle(result: unknown): unknown {
  if (!(result instanceof Promise)) {
    runJobs();
    return result;
  }
  let outcome: { value: unknown } | { error: unknown } | undefined;
  result.then((value) => (outcome = { value }), (error) => (outcome = { error }));
  runUntil(() => outcome !== undefined);
  if (!outcome) throw new Error("The handler awaits something that never comes");
  if ("error" in outcome) throw outcome.error;
  return outcome.value;
}

/**
 * @param served For each interface that the world exports, an object with its functions.
 * @param report Is given an exception that ends the instance.
 */
export function serve(served: Record<string, object>, report: (error: unknown) => void): void {
  const exports = exportsOf(served, settle);
  natives.onExport((index) => {
    try {
      // The host has read the result of the call before.
      release();
      (exports[index] as () => void)();
    } catch (error) {
      report(error);
      throw error;
    }
  });
}
