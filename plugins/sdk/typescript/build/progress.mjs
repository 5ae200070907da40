/** A failure that the author can mend, shown without a traceback. */
export class BuildError extends Error {}

/**
 * Announces a step of the build, and how long it took.
 *
 * @template T
 * @param {string} what
 * @param {() => T | Promise<T>} work
 * @returns {Promise<T>}
 */
export async function step(what, work) {
  console.error(`${what}...`);
  const start = performance.now();
  const result = await work();
  console.error(`  done in ${((performance.now() - start) / 1000).toFixed(1)} s`);
  return result;
}
