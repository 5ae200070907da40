/** Folders that are no folders of the host's: each is a table from paths to entries. */

import * as store from "toolbay:plugin/store@1.0.0";
import { failure } from "../../engine/memory.ts";
import { joined } from "../../web/bytes.ts";

export interface Entry {
  /** A folder has none. */
  bytes?: Uint8Array;
  modified: number;
}

/** A path is relative, and has no `.`, `..` or slash at its end. */
export interface Table {
  readonly isWritable: boolean;
  get(path: string): Entry | undefined;
  /** Nothing removes the entry. */
  set(path: string, entry: Entry | undefined): void;
  /** Every path that starts so. */
  paths(prefix: string): string[];
}

export class MemoryTable implements Table {
  readonly entries = new Map<string, Entry>();
  isWritable = true;
  /** Whether it has been written to or listed. */
  isUsed = false;

  get(path: string): Entry | undefined {
    return this.entries.get(path);
  }

  set(path: string, entry: Entry | undefined): void {
    this.isUsed = true;
    if (entry) this.entries.set(path, entry);
    else this.entries.delete(path);
  }

  paths(prefix: string): string[] {
    this.isUsed = true;
    return [...this.entries.keys()].filter((path) => path.startsWith(prefix));
  }
}

/** The number is the version of the format: a byte that is 1 for a file, the time as a little-endian `f64`, and the contents. */
const KEY_PREFIX = "home:1:";
const HEAD_SIZE = 9;

const STORE_ERRORS: Record<string, string> = { full: "insufficient-space", invalid: "name-too-long" };

function asFileError<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    const tag = (error as { payload?: { tag: string } }).payload?.tag;
    throw tag ? failure(STORE_ERRORS[tag] ?? "io") : error;
  }
}

function encode({ bytes, modified }: Entry): Uint8Array {
  const head = new Uint8Array(HEAD_SIZE);
  head[0] = bytes ? 1 : 0;
  new DataView(head.buffer).setFloat64(1, modified, true);
  return bytes ? joined([head, bytes]) : head;
}

/** The caller's part of the plugin's store. */
export class StoreTable implements Table {
  readonly isWritable = true;
  /** What this call has last seen under each path, which it goes on seeing. */
  readonly #seen = new Map<string, Uint8Array | undefined>();
  readonly #onWrite: () => void;

  constructor(onWrite: () => void) {
    this.#onWrite = onWrite;
  }

  endCall(): void {
    this.#seen.clear();
  }

  #read(path: string): Uint8Array | undefined {
    if (!this.#seen.has(path)) this.#seen.set(path, asFileError(() => store.get("caller", KEY_PREFIX + path)));
    return this.#seen.get(path);
  }

  get(path: string): Entry | undefined {
    const value = this.#read(path);
    if (!value) return undefined;
    return { bytes: value[0] === 1 ? value.subarray(HEAD_SIZE) : undefined, modified: new DataView(value.buffer).getFloat64(1, true) };
  }

  /** A server takes itself for the only one. Where another call has changed a file since this one read it, neither change is lost in silence. */
  set(path: string, entry: Entry | undefined): void {
    this.#onWrite();
    const key = KEY_PREFIX + path;
    const value = entry && encode(entry);
    if (value && !entry.bytes) asFileError(() => store.set("caller", key, value));
    else if (!asFileError(() => store.swap("caller", key, this.#read(path), value))) {
      this.#seen.delete(path);
      throw failure("busy");
    }
    this.#seen.set(path, value);
  }

  paths(prefix: string): string[] {
    const keys: string[] = [];
    const nextPage = (): string[] => asFileError(() => store.keys("caller", KEY_PREFIX + prefix, keys.at(-1)));
    for (let page = nextPage(); page.length > 0; page = nextPage()) keys.push(...page);
    return keys.map((key) => key.slice(KEY_PREFIX.length));
  }
}
