/** Files in the folders that the operator granted, by the absolute paths that the plugin sees. */

import { type FolderEntry, host } from "./host.ts";

/** A file's bytes. */
export function readBytes(path: string): Uint8Array {
  return host().files.read(path);
}

/** A file's text, which must be UTF-8. */
export function readText(path: string): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(readBytes(path));
}

/** Creates or replaces a file. */
export function write(path: string, data: string | Uint8Array): void {
  host().files.write(path, typeof data === "string" ? new TextEncoder().encode(data) : data);
}

/** What a folder holds, sorted by name. */
export function list(path: string): FolderEntry[] {
  const entries = host().files.list(path);
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Creates a folder, within one that exists. */
export function makeFolder(path: string): void {
  host().files.makeFolder(path);
}

/** Removes a file, or an empty folder. */
export function remove(path: string): void {
  host().files.remove(path);
}
