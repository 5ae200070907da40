/** The granted folders. The host keeps each path within the folder that it was opened from. */

import { type Descriptor, getDirectories } from "wasi:filesystem/preopens@0.2.0";

export interface Mount {
  folder: Descriptor;
  /** Ends in `/`. */
  prefix: string;
}

/** A converted server has further folders, and its adapter notes where it looks as it starts. */
export const source: { folders(): [Descriptor, string][]; onLocate?(path: string): void } = { folders: getDirectories };

let all: Mount[] | undefined;

export function forgetMounts(): void {
  all = undefined;
}

/** Innermost first. They are asked for once, since each answer takes new handles. */
export function mounts(): Mount[] {
  return (all ??= source
    .folders()
    .map(([folder, mount]) => ({ folder, prefix: mount.replace(/\/?$/, "/") }))
    .sort((a, b) => b.prefix.length - a.prefix.length));
}

/** The granted folder that holds a path, and the path within it. */
export function locate(path: string): [folder: Descriptor, relative: string] | undefined {
  source.onLocate?.(path);
  const mount = mounts().find(({ prefix }) => `${path}/`.startsWith(prefix));
  return mount && [mount.folder, path.slice(mount.prefix.length) || "."];
}

/** The `error-code` of an exception that a call of `wasi:filesystem` has thrown. */
export function errorCode(error: unknown): string | undefined {
  return (error as { payload?: string }).payload;
}
