/** What the library's `fs` asks of a system, once it has checked the arguments. */

import { Buffer } from "node:buffer";
import { join, resolve } from "node:path";
import { constants } from "jco-std/fs/constants.js";
import type { FsHost, FsPath, FsPathOrDescriptor, FsStatOptions, FsStats } from "jco-std/fs/types.js";
import { coded } from "../common.ts";
import { File } from "../wasi/file.ts";
import * as paths from "../wasi/paths.ts";
import { close, fileOf, keep, toFlags, write } from "./descriptors.ts";
import { Problem, attempt, ifPresent } from "./errors.ts";
import { fileType, toStats } from "./stats.ts";
import * as trees from "./trees.ts";

/** The library also takes a plain value, or an exception, in place of a WIT result. */
type Backend = {
  [Name in Exclude<keyof FsHost, "cp" | "glob" | "statfs">]: (...args: Parameters<FsHost[Name]>) => Value<ReturnType<FsHost[Name]>>;
};
type Value<Result> = Result extends { tag: "ok"; val: infer T } ? T : never;

const NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

function textOf(path: FsPath): string {
  const given = path.tag === "bytes" ? Buffer.from(path.val).toString() : path.val;
  const text = path.tag === "file-url" ? decodeURIComponent(new URL(given).pathname) : given;
  if (text.includes("\0")) throw coded(new TypeError("A path must have no null bytes"), "ERR_INVALID_ARG_VALUE");
  return text;
}

function absolute(text: string): string {
  if (text === "") throw new Problem("no-entry");
  return resolve(text);
}

function onPath<T>(syscall: string, path: FsPath, work: (path: string) => T): T {
  const text = textOf(path);
  return attempt(syscall, [text], () => work(absolute(text)));
}

function onPaths(syscall: string, from: FsPath, to: FsPath, work: (from: string, to: string) => void): void {
  attempt(syscall, [textOf(from), textOf(to)], () => work(absolute(textOf(from)), absolute(textOf(to))));
}

function onFile<T>(syscall: string, fd: number, work: (file: File) => T): T {
  return attempt(syscall, [], () => work(fileOf(fd)));
}

function open(path: FsPath, flags: string | number): number {
  return onPath("open", path, (found) => keep(new File(found, toFlags(flags))));
}

/** Opens a path for as long as `work` takes. A descriptor stays open. */
function whileOpen<T>(file: FsPathOrDescriptor, flags: string, work: (fd: number) => T): T {
  if (file.tag === "descriptor") return work(file.val);
  const fd = open(file.val, flags);
  try {
    return work(fd);
  } finally {
    backend.close(fd);
  }
}

function readAll(file: File): Uint8Array {
  const chunks = [];
  for (let chunk = file.read(); chunk.length > 0; chunk = file.read()) chunks.push(chunk);
  return Buffer.concat(chunks);
}

function writing(flags: string): Backend["writeFile"] {
  return (file, data, { flag, flush }) =>
    whileOpen(file, flag ?? flags, (fd) => {
      attempt("write", [], () => write(fd, data));
      if (flush) onFile("fsync", fd, (opened) => opened.sync());
    });
}

function stating(syscall: "stat" | "lstat"): (path: FsPath, options: FsStatOptions) => FsStats | undefined {
  return (path, { bigint, throwIfNoEntry }) =>
    onPath(syscall, path, (found) => {
      const look = (): FsStats => toStats(paths.status(found, syscall === "stat"), bigint);
      return throwIfNoEntry ? look() : ifPresent(look);
    });
}

/** WASI has no modes and no owners. Packages copy them along with a file, so setting them is no error. */
function ignoring(syscall: string): (path: FsPath) => void {
  return (path) => onPath(syscall, path, (found) => void paths.status(found, !syscall.startsWith("l")));
}

export const backend: Backend = {
  open: (path, flags) => open(path, flags.val),
  close: (fd) => attempt("close", [], () => close(fd)),
  readFile: (file, { flag }) => whileOpen(file, flag ?? "r", (fd) => onFile("read", fd, readAll)),
  writeFile: writing("w"),
  appendFile: writing("a"),
  write: (fd, data, position) => attempt("write", [], () => write(fd, data, position)),
  writev: (fd, buffers, position) => backend.write(fd, Buffer.concat(buffers), position),

  read(fd, length, position) {
    const data = onFile("read", fd, (file) => file.read(length, position));
    return { data, bytesRead: data.length };
  },

  readv(fd, lengths, position) {
    const data = onFile("read", fd, (file) => file.read(lengths.reduce((sum, length) => sum + length, 0), position));
    let end = 0;
    return { bytesRead: data.length, buffers: lengths.map((length) => data.subarray(end, (end += length))) };
  },

  stat: stating("stat"),
  lstat: stating("lstat"),
  fstat: (fd, { bigint }) => onFile("fstat", fd, (file) => toStats(file.status(), bigint)),
  exists: (path) => onPath("access", path, (found) => Boolean(paths.status(found, true))),

  access: (path, mode) =>
    onPath("access", path, (found) => {
      const isFolder = paths.status(found, true).type === "directory";
      if ((mode & constants.W_OK && !paths.isWritable(found)) || (mode & constants.X_OK && !isFolder)) throw new Problem("access");
    }),

  readdir: (path, { recursive, withFileTypes }) =>
    onPath("scandir", path, (found) => trees.listTree(found, recursive)).map(({ name, type, within }) => {
      if (!withFileTypes) return { tag: "name", val: join(within, name) };
      return { tag: "dirent", val: { name, parentPath: within ? join(textOf(path), within) : textOf(path), fileType: fileType(type) } };
    }),

  mkdir: (path, { recursive }) => onPath("mkdir", path, (found) => (recursive ? trees.makeFolders(found) : void paths.makeFolder(found))),

  mkdtemp: (prefix) =>
    attempt("mkdtemp", [`${prefix}XXXXXX`], () => {
      const name = Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => NAME_CHARACTERS[byte % NAME_CHARACTERS.length]).join("");
      paths.makeFolder(resolve(prefix + name));
      return prefix + name;
    }),

  rm(path, { force, recursive }) {
    const stats = stating("lstat")(path, { bigint: false, throwIfNoEntry: !force });
    if (stats?.fileType === "directory" && !recursive) throw coded(new Error(`Path is a directory: ${textOf(path)}`), "ERR_FS_EISDIR");
    if (stats) onPath("rm", path, trees.removeTree);
  },

  rmdir: (path) => onPath("rmdir", path, paths.removeFolder),
  unlink: (path) => onPath("unlink", path, paths.unlink),
  rename: (from, to) => onPaths("rename", from, to, paths.rename),
  copyFile: (from, to, mode) => onPaths("copyfile", from, to, (a, b) => trees.copyFile(a, b, (mode & constants.COPYFILE_EXCL) !== 0)),
  link: (existing, path) => onPaths("link", existing, path, paths.link),
  symlink: (target, path) => onPaths("symlink", target, path, (_, link) => trees.makeLink(textOf(target), link)),
  readlink: (path) => onPath("readlink", path, paths.readLink),
  realpath: (path) => onPath("realpath", path, trees.realPath),

  truncate: (path, size) => whileOpen({ tag: "path", val: path }, "r+", (fd) => backend.ftruncate(fd, size)),
  ftruncate: (fd, size) => onFile("ftruncate", fd, (file) => file.truncate(size)),
  fsync: (fd) => onFile("fsync", fd, (file) => file.sync()),
  fdatasync: (fd) => onFile("fdatasync", fd, (file) => file.sync()),
  utimes: (path, accessed, modified) => onPath("utime", path, (found) => paths.setTimes(found, true, accessed, modified)),
  lutimes: (path, accessed, modified) => onPath("lutime", path, (found) => paths.setTimes(found, false, accessed, modified)),
  futimes: (fd, accessed, modified) => onFile("futime", fd, (file) => file.setTimes(accessed, modified)),

  chmod: ignoring("chmod"),
  chown: ignoring("chown"),
  lchown: ignoring("lchown"),
  fchmod: (fd) => onFile("fchmod", fd, () => undefined),
  fchown: (fd) => onFile("fchown", fd, () => undefined),
};
