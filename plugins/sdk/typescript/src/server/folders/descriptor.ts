/** A file or a folder of a table, with the methods of WASI's `descriptor`, so that the layer's `fs` needs to know no other. */

import type { Descriptor, DirectoryEntryStream, Stat, Timestamp } from "wasi:filesystem/preopens@0.2.0";
import { failure } from "../../engine/memory.ts";
import { hashOf } from "../hash.ts";
import type { Entry, Table } from "./tables.ts";

type OpenFlags = Parameters<Descriptor["openAt"]>[2];

const ROOT: Entry = { modified: 0 };

/** Open files whose changes are not yet in their table. A file that is written at one go so appears whole. */
const unsaved = new Set<TableDescriptor>();

export function saveOpenFiles(): void {
  for (const file of unsaved) file.sync();
}

function statOf({ bytes, modified }: Entry): Stat {
  const time = { seconds: BigInt(Math.floor(modified / 1000)), nanoseconds: Math.floor((modified % 1000) * 1e6) };
  const times = { dataAccessTimestamp: time, dataModificationTimestamp: time, statusChangeTimestamp: time };
  return { type: bytes ? "regular-file" : "directory", linkCount: 1n, size: BigInt(bytes?.length ?? 0), ...times };
}

function millisecondsOf({ val }: Timestamp): number {
  return Number(val.seconds) * 1000 + val.nanoseconds / 1e6;
}

export class TableDescriptor implements Descriptor {
  readonly #table: Table;
  readonly #path: string;
  #entry: Entry;
  /** Once the file has been written to, its bytes are the start of this. */
  #room: Uint8Array | undefined;

  /** The layer calls the methods that take a path only on the root. */
  constructor(table: Table, path = ".", entry = ROOT) {
    this.#table = table;
    this.#path = path;
    this.#entry = entry;
  }

  #find(path: string): Entry | undefined {
    saveOpenFiles();
    return path === "." ? ROOT : this.#table.get(path);
  }

  #get(path: string): Entry {
    const entry = this.#find(path);
    if (!entry) throw failure("no-entry");
    return entry;
  }

  #checkWritable(path: string): void {
    if (!this.#table.isWritable) throw failure("read-only");
    if (this.#get(path.includes("/") ? path.slice(0, path.lastIndexOf("/")) : ".").bytes) throw failure("not-directory");
  }

  #within(path: string): string[] {
    return this.#table.paths(path === "." ? "" : `${path}/`);
  }

  openAt(_: unknown, path: string, how: OpenFlags, rights: { write?: boolean }): Descriptor {
    const entry = how.create ? this.#find(path) : this.#get(path);
    if (entry && how.exclusive) throw failure("exist");
    if (entry?.bytes && how.directory) throw failure("not-directory");
    if (entry && !entry.bytes && rights.write) throw failure("is-directory");
    if (!entry || rights.write) this.#checkWritable(path);
    const opened = new TableDescriptor(this.#table, path, entry);
    if (!entry || how.truncate) opened.setSize(0n);
    return opened;
  }

  read(length: bigint, offset: bigint): [Uint8Array, boolean] {
    const { bytes } = this.#entry;
    if (!bytes) throw failure("is-directory");
    return [bytes.slice(Number(offset), Number(offset + length)), offset + length >= bytes.length];
  }

  #resize(size: number): Uint8Array {
    const old = this.#entry.bytes ?? new Uint8Array();
    if (!this.#room || size > this.#room.length) {
      this.#room = new Uint8Array(Math.max(size, this.#room ? 2 * old.length : 0));
      this.#room.set(old.subarray(0, size));
    }
    const bytes = this.#room.fill(0, size, old.length).subarray(0, size);
    this.#entry = { bytes, modified: Date.now() };
    unsaved.add(this);
    return bytes;
  }

  setSize(size: bigint): void {
    if (!this.#table.isWritable) throw failure("read-only");
    this.#resize(Number(size));
  }

  write(buffer: Uint8Array, offset: bigint): bigint {
    this.#resize(Math.max(this.#entry.bytes?.length ?? 0, Number(offset) + buffer.length)).set(buffer, Number(offset));
    return BigInt(buffer.length);
  }

  appendViaStream(): ReturnType<Descriptor["appendViaStream"]> {
    const write = (bytes: Uint8Array): void => void this.write(bytes, this.stat().size);
    return { checkWrite: () => 1n << 20n, write, blockingFlush() {}, [Symbol.dispose]() {} };
  }

  sync(): void {
    if (unsaved.delete(this)) this.#table.set(this.#path, { ...this.#entry, bytes: this.#entry.bytes?.slice() });
  }

  [Symbol.dispose](): void {
    this.sync();
  }

  readDirectory(): DirectoryEntryStream {
    const start = this.#path === "." ? 0 : this.#path.length + 1;
    const own = this.#within(this.#path).filter((path) => !path.includes("/", start));
    const entries = own.map((path) => ({ name: path.slice(start), type: statOf(this.#table.get(path) ?? ROOT).type }));
    return { readDirectoryEntry: () => entries.pop(), [Symbol.dispose]() {} };
  }

  createDirectoryAt(path: string): void {
    if (this.#find(path)) throw failure("exist");
    this.#checkWritable(path);
    this.#table.set(path, { modified: Date.now() });
  }

  removeDirectoryAt(path: string): void {
    if (this.#get(path).bytes) throw failure("not-directory");
    if (this.#within(path).length > 0) throw failure("not-empty");
    this.#checkWritable(path);
    this.#table.set(path, undefined);
  }

  unlinkFileAt(path: string): void {
    if (!this.#get(path).bytes) throw failure("is-directory");
    this.#checkWritable(path);
    this.#table.set(path, undefined);
  }

  renameAt(path: string, toFolder: Descriptor, toPath: string): void {
    if (toFolder !== this) throw failure("cross-device");
    const entry = this.#get(path);
    const replaced = this.#find(toPath);
    this.#checkWritable(toPath);
    if (path === toPath) return;
    if (path === "." || toPath.startsWith(`${path}/`)) throw failure("invalid");
    if (replaced && Boolean(replaced.bytes) !== Boolean(entry.bytes)) throw failure(entry.bytes ? "is-directory" : "not-directory");
    if (replaced && !replaced.bytes && this.#within(toPath).length > 0) throw failure("not-empty");
    const moved = entry.bytes ? [path] : [path, ...this.#within(path)];
    // All is written before anything is removed, so a call that is cut short loses nothing.
    for (const from of moved) this.#table.set(toPath + from.slice(path.length), this.#get(from));
    for (const from of moved.reverse()) this.#table.set(from, undefined);
  }

  getFlags(): { mutateDirectory: boolean } {
    return { mutateDirectory: this.#table.isWritable };
  }

  stat(): Stat {
    return statOf(this.#entry);
  }

  statAt(_: unknown, path: string): Stat {
    return statOf(this.#get(path));
  }

  metadataHash(): { lower: bigint } {
    return this.metadataHashAt({}, this.#path);
  }

  metadataHashAt(_: unknown, path: string): { lower: bigint } {
    return { lower: hashOf(path) };
  }

  setTimes(accessed: Timestamp, modified: Timestamp): void {
    this.setTimesAt({}, this.#path, accessed, modified);
  }

  setTimesAt(_: unknown, path: string, _accessed: Timestamp, modified: Timestamp): void {
    const entry = this.#get(path);
    this.#checkWritable(path);
    if (path !== ".") this.#table.set(path, { ...entry, modified: millisecondsOf(modified) });
  }

  /** A table has no links. */
  readlinkAt(path: string): never {
    this.#get(path);
    throw failure("invalid");
  }

  linkAt(): never {
    throw failure("unsupported");
  }

  symlinkAt(): never {
    throw failure("unsupported");
  }
}
