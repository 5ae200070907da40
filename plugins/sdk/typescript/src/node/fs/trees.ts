/** Operations that take many steps, on absolute paths. */

import { basename, dirname, join, relative, resolve } from "node:path";
import { constants } from "jco-std/fs/constants.js";
import type { FsCopyOptions } from "jco-std/fs/types.js";
import { coded } from "../common.ts";
import { File } from "../wasi/file.ts";
import * as paths from "../wasi/paths.ts";
import { Problem, codeOf, ifPresent } from "./errors.ts";

const { O_CREAT, O_EXCL, O_RDONLY, O_TRUNC, O_WRONLY } = constants;
const MOST_LINKS = 40;

/** Gives the first folder that it made. */
export function makeFolders(path: string): string | undefined {
  const existing = ifPresent(() => paths.status(path, true));
  if (existing?.type === "directory") return undefined;
  const parent = dirname(path);
  const first = parent === path || ifPresent(() => paths.status(parent, true)) ? undefined : makeFolders(parent);
  try {
    paths.makeFolder(path);
  } catch (error) {
    // Another call may have made it meanwhile.
    if (codeOf(error) !== "exist" || paths.status(path, true).type !== "directory") throw error;
  }
  return first ?? path;
}

export function removeTree(path: string): void {
  if (paths.status(path, false).type !== "directory") return paths.unlink(path);
  for (const { name } of paths.entries(path)) removeTree(join(path, name));
  paths.removeFolder(path);
}

/** Each entry comes with the way to its folder. */
export function listTree(path: string, recursive: boolean): (paths.Entry & { within: string })[] {
  const found = paths.entries(path).map((entry) => ({ ...entry, within: "" }));
  // The list grows while it is read.
  for (const { name, type, within } of recursive ? found : []) {
    if (type !== "directory") continue;
    for (const entry of paths.entries(join(path, within, name))) found.push({ ...entry, within: join(within, name) });
  }
  return found;
}

export function realPath(path: string, links = { left: MOST_LINKS }): string {
  if (path === "/") return path;
  const folder = realPath(dirname(path), links);
  const direct = join(folder, basename(path));
  if (paths.status(direct, false).type !== "symbolic-link") return direct;
  if (links.left-- === 0) throw new Problem("loop");
  // A link that leaves its grant is refused here, as it is when it is opened.
  paths.status(direct, true);
  return realPath(resolve(folder, paths.readLink(direct)), links);
}

/** WASI takes no absolute target, so one is stored as the way there from the link. */
export function makeLink(target: string, path: string): void {
  paths.symlink(target.startsWith("/") ? relative(realPath(dirname(path)), target) || "." : target, path);
}

function isSameFile(a: paths.Status, b: paths.Status | undefined): boolean {
  return a.identity === b?.identity;
}

export function copyFile(from: string, to: string, exclusive: boolean): void {
  using source = new File(from, O_RDONLY);
  if (source.status().type === "directory") throw new Problem("is-directory");
  if (!exclusive && isSameFile(source.status(), ifPresent(() => paths.status(to, true)))) return;
  using target = new File(to, O_WRONLY | O_CREAT | (exclusive ? O_EXCL : O_TRUNC));
  for (let chunk = source.read(); chunk.length > 0; chunk = source.read()) target.write(chunk);
}

function seconds(time: { seconds: bigint; nanoseconds: number } | undefined): number {
  return time ? Number(time.seconds) + time.nanoseconds / 1e9 : 0;
}

/**
 * Copies one entry for `cp`, whose caller goes through folders, since its filter may have to be awaited.
 * Gives the names in the entry, if it is a folder.
 */
export function copyEntry(from: string, to: string, options: Partial<FsCopyOptions>): string[] {
  const source = paths.status(from, options.dereference === true);
  const target = ifPresent(() => paths.status(to, false));
  if (isSameFile(source, target) || to.startsWith(`${from}/`)) throw coded(new Error(`${from} cannot be copied into itself`), "ERR_FS_CP_EINVAL");
  if (source.type === "directory") {
    if (!options.recursive) throw coded(new Error(`${from} is a directory, and the option recursive is not set`), "ERR_FS_EISDIR");
    makeFolders(to);
    return paths.entries(from).map(({ name }) => name);
  }
  if (target && options.force === false) {
    if (options.errorOnExist) throw coded(new Error(`${to} already exists`), "ERR_FS_CP_EEXIST");
    return [];
  }
  makeFolders(dirname(to));
  if (target) paths.unlink(to);
  if (source.type === "symbolic-link") {
    const way = paths.readLink(from);
    makeLink(options.verbatimSymlinks ? way : resolve(dirname(from), way), to);
  } else {
    copyFile(from, to, false);
    if (options.preserveTimestamps) paths.setTimes(to, true, seconds(source.dataAccessTimestamp), seconds(source.dataModificationTimestamp));
  }
  return [];
}
