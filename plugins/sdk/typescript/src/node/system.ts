/** Linux's numbers for errors, signals and the like. */

import { POSIX_STATIC_PROPERTIES } from "jco-std/os/constants.js";

function byName(entries: { name: string; value: bigint }[]): Record<string, number> {
  return Object.fromEntries(entries.map(({ name, value }) => [name, Number(value)]));
}

const { dlopen, errno, priority, signals } = POSIX_STATIC_PROPERTIES.constants;

export const constants = { dlopen: byName(dlopen), errno: byName(errno), priority: byName(priority), signals: byName(signals) };
