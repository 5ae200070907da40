/**
 * Operations on absolute paths. The folders above the granted ones are in no grant, but code walks
 * through them, so they are shown as folders that hold only the way to those grants.
 */

import type { Descriptor, Stat, Timestamp } from "wasi:filesystem/preopens@0.2.0";
import { locate, mounts } from "../../component/mounts.ts";
import { hasHost, outsideCall } from "../../host.ts";
import { Problem, codeOf } from "../fs/errors.ts";

const NOT_GRANTED = 'it is in no granted folder; the operator can grant one with "toolbay grant"';

export interface Status extends Stat {
  /** Tells files apart. */
  identity: bigint;
}

export interface Entry {
  name: string;
  type: string;
}

function located(path: string): ReturnType<typeof locate> {
  // Packages look for optional files as they load, and carry on if there are none.
  if (!hasHost()) throw new Problem("no-entry", outsideCall("A file").message);
  return locate(path);
}

export function at(path: string, missing: "no-entry" | "access" = "no-entry"): [folder: Descriptor, relative: string] {
  const place = located(path);
  if (!place) throw new Problem(missing, NOT_GRANTED);
  return place;
}

/** The names in a folder that lead to granted folders. */
function waysToGrants(path: string): Set<string> {
  const start = path.replace(/\/?$/, "/");
  const below = mounts().filter(({ prefix }) => prefix.startsWith(start) && prefix !== start);
  return new Set(below.map(({ prefix }) => prefix.slice(start.length).replace(/\/.*/, "")));
}

function isAboveGrants(path: string): boolean {
  return !located(path) && (path === "/" || waysToGrants(path).size > 0);
}

export function status(path: string, symlinkFollow: boolean): Status {
  if (isAboveGrants(path)) return { type: "directory", linkCount: 1n, size: 0n, identity: 0n };
  const [folder, relative] = at(path);
  return { ...folder.statAt({ symlinkFollow }, relative), identity: folder.metadataHashAt({ symlinkFollow }, relative).lower };
}

/** In the order of their names, as Node gives them. */
export function entries(path: string): Entry[] {
  const found = new Map<string, string>();
  if (!isAboveGrants(path)) {
    const [folder, relative] = at(path);
    using opened = folder.openAt({ symlinkFollow: true }, relative, { directory: true }, { read: true });
    using stream = opened.readDirectory();
    for (let entry = stream.readDirectoryEntry(); entry; entry = stream.readDirectoryEntry()) found.set(entry.name, entry.type);
  }
  for (const name of waysToGrants(path)) found.set(name, "directory");
  return [...found].map(([name, type]) => ({ name, type })).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function makeFolder(path: string): void {
  if (isAboveGrants(path)) throw new Problem("exist");
  const [folder, relative] = at(path, "access");
  if (relative === ".") throw new Problem("exist");
  folder.createDirectoryAt(relative);
}

export function removeFolder(path: string): void {
  const [folder, relative] = at(path);
  if (relative === ".") throw new Problem("busy", "it is a granted folder");
  folder.removeDirectoryAt(relative);
}

export function unlink(path: string): void {
  const [folder, relative] = at(path);
  try {
    folder.unlinkFileAt(relative);
  } catch (error) {
    // Systems disagree on the error for a folder.
    throw codeOf(error) !== "no-entry" && status(path, false).type === "directory" ? new Problem("is-directory") : error;
  }
}

/** The host knows nothing of the folders that a converted server has in its memory or its store. */
function beside(folder: Descriptor, path: string): ReturnType<typeof at> {
  const place = at(path, "access");
  if (place[0].constructor !== folder.constructor) throw new Problem("cross-device");
  return place;
}

export function rename(from: string, to: string): void {
  const [folder, relative] = at(from);
  folder.renameAt(relative, ...beside(folder, to));
}

export function link(existing: string, path: string): void {
  const [folder, relative] = at(existing);
  folder.linkAt({ symlinkFollow: false }, relative, ...beside(folder, path));
}

export function symlink(target: string, path: string): void {
  const [folder, relative] = at(path, "access");
  folder.symlinkAt(target, relative);
}

export function readLink(path: string): string {
  if (isAboveGrants(path)) throw new Problem("invalid");
  const [folder, relative] = at(path);
  return folder.readlinkAt(relative);
}

export function timestamp(seconds: number): Timestamp {
  const microseconds = BigInt(Math.round(seconds * 1e6));
  return { tag: "timestamp", val: { seconds: microseconds / 1_000_000n, nanoseconds: Number(microseconds % 1_000_000n) * 1000 } };
}

export function setTimes(path: string, symlinkFollow: boolean, accessed: number, modified: number): void {
  const [folder, relative] = at(path);
  folder.setTimesAt({ symlinkFollow }, relative, timestamp(accessed), timestamp(modified));
}

export function isWritable(path: string): boolean {
  return located(path)?.[0].getFlags().mutateDirectory === true;
}
