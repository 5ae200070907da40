/** An open file. WASI reads and writes at offsets, so the position is kept here. */

import { constants } from "jco-std/fs/constants.js";
import type { Descriptor } from "wasi:filesystem/preopens@0.2.0";
import { filesystemErrorCode } from "wasi:filesystem/types@0.2.0";
import { type Code, Problem } from "../fs/errors.ts";
import { type Status, at, timestamp } from "./paths.ts";

const { O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDWR, O_TRUNC, O_WRONLY } = constants;
const CHUNK = 1 << 20;

export class File {
  readonly #descriptor: Descriptor;
  readonly #flags: number;
  #position = 0n;

  constructor(path: string, flags: number) {
    const has = (flag: number): boolean => (flags & flag) !== 0;
    const [folder, relative] = at(path, has(O_CREAT) ? "access" : "no-entry");
    const how = { create: has(O_CREAT), directory: has(O_DIRECTORY), exclusive: has(O_EXCL), truncate: has(O_TRUNC) };
    const rights = { read: !has(O_WRONLY), write: has(O_WRONLY | O_RDWR) };
    this.#descriptor = folder.openAt({ symlinkFollow: !has(O_NOFOLLOW) }, relative, how, rights);
    this.#flags = flags;
  }

  /** It is empty at the end of the file. */
  read(length = CHUNK, position?: bigint): Uint8Array {
    if (this.#flags & O_WRONLY) throw new Problem("bad-descriptor");
    try {
      const [bytes] = this.#descriptor.read(BigInt(length), position ?? this.#position);
      if (position === undefined) this.#position += BigInt(bytes.length);
      return bytes;
    } catch (error) {
      throw this.status().type === "directory" ? new Problem("is-directory") : error;
    }
  }

  write(bytes: Uint8Array, position?: bigint): void {
    if (!(this.#flags & (O_WRONLY | O_RDWR))) throw new Problem("bad-descriptor");
    if (this.#flags & O_APPEND) return this.#append(bytes);
    const start = position ?? this.#position;
    for (let done = 0; done < bytes.length; ) {
      done += Number(this.#descriptor.write(bytes.subarray(done, done + CHUNK), start + BigInt(done)));
    }
    if (position === undefined) this.#position += BigInt(bytes.length);
  }

  /** Only a stream appends in one step, so that calls which run at once lose none of each other's lines. */
  #append(bytes: Uint8Array): void {
    using stream = this.#descriptor.appendViaStream();
    try {
      for (let done = 0; done < bytes.length; ) {
        const part = bytes.subarray(done, done + Number(stream.checkWrite()));
        stream.write(part);
        stream.blockingFlush();
        done += part.length;
      }
    } catch (error) {
      using failure = (error as { payload?: { val?: Disposable } }).payload?.val;
      throw new Problem(((failure && filesystemErrorCode(failure)) ?? "io") as Code);
    }
    this.#position = this.#descriptor.stat().size;
  }

  status(): Status {
    return { ...this.#descriptor.stat(), identity: this.#descriptor.metadataHash().lower };
  }

  truncate(size: number): void {
    this.#descriptor.setSize(BigInt(size));
  }

  setTimes(accessed: number, modified: number): void {
    this.#descriptor.setTimes(timestamp(accessed), timestamp(modified));
  }

  sync(): void {
    this.#descriptor.sync();
  }

  [Symbol.dispose](): void {
    this.#descriptor[Symbol.dispose]();
  }
}
