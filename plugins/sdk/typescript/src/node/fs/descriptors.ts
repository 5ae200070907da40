/** Open files by their numbers. */

import { constants } from "jco-std/fs/constants.js";
import { invalidArgValue } from "jco-std/errors/core.js";
import { stderr, stdout } from "../output.ts";
import type { File } from "../wasi/file.ts";
import { Problem } from "./errors.ts";

const { O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY } = constants;
const FIRST = 3;

const open = new Map<number, File>();

export function toFlags(flags: string | number): number {
  if (typeof flags === "number") return flags;
  if (!/^(rs?|sr|[wa]x?|x[wa]|as|sa)\+?$/.test(flags)) throw invalidArgValue("flags", flags);
  const exclusive = flags.includes("x") ? O_EXCL : 0;
  if (flags.includes("r")) return flags.includes("+") ? O_RDWR : O_RDONLY;
  return O_CREAT | exclusive | (flags.includes("a") ? O_APPEND : O_TRUNC) | (flags.includes("+") ? O_RDWR : O_WRONLY);
}

export function keep(file: File): number {
  let fd = FIRST;
  while (open.has(fd)) fd++;
  open.set(fd, file);
  return fd;
}

export function fileOf(fd: number): File {
  const file = open.get(fd);
  if (!file) throw new Problem("bad-descriptor");
  return file;
}

export function close(fd: number): void {
  const file = fileOf(fd);
  open.delete(fd);
  file[Symbol.dispose]();
}

export function write(fd: number, bytes: Uint8Array, position?: bigint): number {
  if (fd === 1 || fd === 2) (fd === 1 ? stdout : stderr).write(bytes);
  else fileOf(fd).write(bytes, position);
  return bytes.length;
}
