import { spawnSync } from "node:child_process";

/**
 * Runs npm through the shell, since on Windows it is a script.
 *
 * @param {string} command
 * @param {{ cwd?: string, quiet?: boolean }} options
 * @returns {boolean} Whether npm succeeded.
 */
export function npm(command, { cwd, quiet }) {
  const { status } = spawnSync(`npm ${command} --no-audit --no-fund`, { cwd, shell: true, stdio: quiet ? "ignore" : ["ignore", 2, 2] });
  return status === 0;
}
