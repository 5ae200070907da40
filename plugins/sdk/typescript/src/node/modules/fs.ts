import promises from "node:fs/promises";
import { createFs } from "jco-std/fs/callbacks.js";
import { type CopyOptions, copy, core } from "../fs/core.ts";

const fs = createFs(core, promises as never);
const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

export { promises };
export { ReadStream, WriteStream, createReadStream, createWriteStream } from "../fs/streams.ts";
export const { Dir, Dirent, Stats, constants } = fs;
export const { F_OK, R_OK, W_OK, X_OK } = constants;

export const { access, appendFile, chmod, chown, close, copyFile, fchmod, fchown, fdatasync, fstat, fsync, ftruncate, futimes } = fs;
export const { lchown, link, lstat, lutimes, mkdir, mkdtemp, open, opendir, read, readFile, readdir, readlink, readv, realpath } = fs;
export const { rename, rm, rmdir, stat, symlink, truncate, unlink, utimes, write, writeFile, writev } = fs;

export const { accessSync, appendFileSync, chmodSync, chownSync, closeSync, copyFileSync, cpSync, existsSync, fchmodSync } = fs;
export const { fchownSync, fdatasyncSync, fstatSync, fsyncSync, ftruncateSync, futimesSync, lchownSync, linkSync, lstatSync } = fs;
export const { lutimesSync, mkdirSync, mkdtempSync, openSync, opendirSync, readFileSync, readSync, readdirSync, readlinkSync } = fs;
export const { readvSync, realpathSync, renameSync, rmSync, rmdirSync, statSync, symlinkSync, truncateSync, unlinkSync } = fs;
export const { utimesSync, writeFileSync, writeSync, writevSync } = fs;

export function cp(from: string, to: string, ...rest: [...CopyOptions[], (error: Error | null) => void]): void {
  const callback = rest.pop() as (error: Error | null) => void;
  copy(from, to, rest[0] as CopyOptions | undefined).then(() => callback(null), callback);
}

export function exists(path: string, callback: (exists: boolean) => void): void {
  queueMicrotask(() => callback(existsSync(path)));
}

export async function openAsBlob(path: string, options?: BlobPropertyBag): Promise<Blob> {
  return new Blob([readFileSync(path) as Uint8Array<ArrayBuffer>], options);
}

/** These give their callback two values, which `util.promisify` returns by name. */
for (const [operation, count] of [[read, "bytesRead"], [write, "bytesWritten"]] as const) {
  const promised = (...args: unknown[]) =>
    new Promise((resolve, reject) => {
      const done = (error: Error | null, length: number, buffer: unknown) => (error ? reject(error) : resolve({ [count]: length, buffer }));
      Reflect.apply(operation, undefined, [...args, done]);
    });
  Object.assign(operation, { [PROMISIFIED]: promised });
}
Object.assign(exists, { [PROMISIFIED]: async (path: string) => existsSync(path) });
