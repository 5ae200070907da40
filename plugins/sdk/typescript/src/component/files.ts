/** The SDK's `files`, through WASI. */

import type { Descriptor } from "wasi:filesystem/preopens@0.2.0";
import { Failure } from "../failure.ts";
import type { FolderEntry, Host } from "../host.ts";
import { joined } from "../web/bytes.ts";
import { errorCode, locate } from "./mounts.ts";

const CHUNK = 1 << 20;
const FOLLOW = { symlinkFollow: true };

const REASONS: Record<string, string> = {
  "no-entry": "no such file or folder",
  "not-permitted": "not permitted: it is read-only, or leads outside the granted folder",
  "not-directory": "not a folder",
  "is-directory": "it is a folder",
  "bad-descriptor": "not a file",
  "not-empty": "the folder is not empty",
  exist: "it exists already",
};

function at<T>(path: string, operation: (folder: Descriptor, relative: string) => T): T {
  const place = locate(path);
  if (!place) throw new Failure(`${path} is in no granted folder; the operator can grant one with "toolbay grant"`);
  try {
    return operation(...place);
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    const message = `${path}: ${REASONS[code] ?? code}`;
    throw code === "no-entry" ? Failure.notFound(message) : new Failure(message);
  }
}

function read(folder: Descriptor, path: string): Uint8Array {
  using file = folder.openAt(FOLLOW, path, {}, { read: true });
  const chunks: Uint8Array[] = [];
  let length = 0;
  for (let ended = false; !ended; ) {
    const [chunk, atEnd] = file.read(BigInt(CHUNK), BigInt(length));
    chunks.push(chunk);
    length += chunk.length;
    ended = atEnd;
  }
  return joined(chunks);
}

function write(folder: Descriptor, path: string, bytes: Uint8Array): void {
  using file = folder.openAt(FOLLOW, path, { create: true, truncate: true }, { write: true });
  for (let offset = 0; offset < bytes.length; ) {
    offset += Number(file.write(bytes.subarray(offset, offset + CHUNK), BigInt(offset)));
  }
}

function list(folder: Descriptor, path: string): FolderEntry[] {
  using opened = folder.openAt(FOLLOW, path, { directory: true }, { read: true });
  using stream = opened.readDirectory();
  const entries: FolderEntry[] = [];
  for (let entry = stream.readDirectoryEntry(); entry; entry = stream.readDirectoryEntry()) {
    entries.push({ name: entry.name, isFolder: entry.type === "directory" });
  }
  return entries;
}

/** Systems disagree on the error of unlinking a folder, but not on that of the reverse. */
function remove(folder: Descriptor, path: string): void {
  try {
    folder.removeDirectoryAt(path);
  } catch (error) {
    if (errorCode(error) !== "not-directory") throw error;
    folder.unlinkFileAt(path);
  }
}

export const files: Host["files"] = {
  read: (path) => at(path, read),
  write: (path, bytes) => at(path, (folder, relative) => write(folder, relative, bytes)),
  list: (path) => at(path, list),
  makeFolder: (path) => at(path, (folder, relative) => folder.createDirectoryAt(relative)),
  remove: (path) => at(path, remove),
};
