/** What WASI says of a file, in the form from which the library makes a `Stats`. */

import { constants } from "jco-std/fs/constants.js";
import type { FsFileType, FsNumeric, FsStats } from "jco-std/fs/types.js";
import type { Datetime } from "wasi:filesystem/preopens@0.2.0";
import type { Status } from "../wasi/paths.ts";

/** WASI has no modes, so each type of file is given the usual one. */
const TYPES: Record<string, [FsFileType, mode: number]> = {
  "regular-file": ["file", constants.S_IFREG | 0o644],
  directory: ["directory", constants.S_IFDIR | 0o755],
  "symbolic-link": ["symlink", constants.S_IFLNK | 0o777],
  "block-device": ["block", constants.S_IFBLK | 0o644],
  "character-device": ["character", constants.S_IFCHR | 0o644],
  fifo: ["fifo", constants.S_IFIFO | 0o644],
  socket: ["socket", constants.S_IFSOCK | 0o644],
};

export function fileType(type: string): FsFileType {
  return TYPES[type]?.[0] ?? "unknown";
}

function nanoseconds(time: Datetime | undefined): bigint {
  return time ? time.seconds * 1_000_000_000n + BigInt(time.nanoseconds) : 0n;
}

export function toStats(status: Status, bigint: boolean): FsStats {
  const whole = (value: bigint | number): FsNumeric => (bigint ? { tag: "bigint", val: BigInt(value) } : { tag: "number", val: Number(value) });
  const milliseconds = (time: bigint): FsNumeric =>
    bigint ? whole(time / 1_000_000n) : { tag: "number", val: Number(time / 1_000_000n) + Number(time % 1_000_000n) / 1e6 };
  const atimeNs = nanoseconds(status.dataAccessTimestamp);
  const mtimeNs = nanoseconds(status.dataModificationTimestamp);
  const ctimeNs = nanoseconds(status.statusChangeTimestamp);
  return {
    fileType: fileType(status.type),
    mode: whole(TYPES[status.type]?.[1] ?? 0),
    // Packages take two paths for one file when `dev` and `ino` agree and are not zero.
    dev: whole(1),
    ino: whole(BigInt.asUintN(53, status.identity)),
    nlink: whole(status.linkCount),
    uid: whole(0),
    gid: whole(0),
    rdev: whole(0),
    size: whole(status.size),
    blksize: whole(4096),
    blocks: whole((status.size + 511n) / 512n),
    atimeMs: milliseconds(atimeNs),
    mtimeMs: milliseconds(mtimeNs),
    ctimeMs: milliseconds(ctimeNs),
    birthtimeMs: milliseconds(ctimeNs),
    ...(bigint && { atimeNs, mtimeNs, ctimeNs, birthtimeNs: ctimeNs }),
  };
}
