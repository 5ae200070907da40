/** The folders that a converted server has beside its grants: its package, a home in the store, and a `/tmp` in memory. */

import { type Descriptor, getDirectories } from "wasi:filesystem/preopens@0.2.0";
import { forgetMounts, source } from "../component/mounts.ts";
import { natives } from "../engine/natives.ts";
import { noteChange } from "./changes.ts";
import { TableDescriptor, saveOpenFiles } from "./folders/descriptor.ts";
import { type Entry, MemoryTable, StoreTable, type Table } from "./folders/tables.ts";
import { HOME, PACKAGE, launch } from "./launch.ts";

const files = new MemoryTable();
const temporary = new MemoryTable();
const home = new StoreTable(noteChange);

function mounted(tables: [Table, string][]): [Descriptor, string][] {
  return [[files, PACKAGE] as const, [temporary, "/tmp"] as const, ...tables].map(([table, path]) => [new TableDescriptor(table), path]);
}

export function unpackFiles(): void {
  const bytes = natives.givenFiles as Uint8Array;
  let end = 0;
  for (const [path, size] of launch.files) {
    files.entries.set(path, { bytes: bytes.subarray(end, (end += size)), modified: 0 });
    for (const { index } of path.matchAll(/\//g)) files.entries.set(path.slice(0, index), { modified: 0 });
  }
  files.isWritable = false;
}

/**
 * In the build, its home and the folders that it asks for are empty.
 *
 * @returns Whether any of those has been written to or listed since.
 */
export function mountEmptyFolders(): () => boolean {
  const empty = [HOME, ...launch.folders].map((path): [MemoryTable, string] => [new MemoryTable(), path]);
  source.folders = () => mounted(empty);
  forgetMounts();
  return () => empty.some(([table]) => table.isUsed);
}

/** Empties `/tmp`, so that one start in the build leaves nothing to another. @returns What it held. */
export function takeTemporary(): [string, Entry][] {
  saveOpenFiles();
  const entries = [...temporary.entries];
  temporary.entries.clear();
  return entries;
}

export function restoreTemporary(entries: [string, Entry][]): void {
  for (const [path, entry] of entries) temporary.entries.set(path, entry);
}

/** A grant at one of the paths above takes its place. */
export function mountRealFolders(): void {
  const own = mounted([[home, HOME]]);
  source.folders = () => [...getDirectories(), ...own];
  forgetMounts();
}

export function endCall(): void {
  try {
    saveOpenFiles();
  } finally {
    home.endCall();
  }
}
