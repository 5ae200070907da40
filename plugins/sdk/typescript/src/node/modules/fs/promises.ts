import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { FileHandle } from "jco-std/fs/core.js";
import { createFsPromises } from "jco-std/fs/promises.js";
import { core } from "../../fs/core.ts";
import { createReadStream, createWriteStream } from "../../fs/streams.ts";

const promises = createFsPromises(core);

export { copy as cp } from "../../fs/core.ts";
export const { access, chmod, chown, constants, copyFile, lchown, link, lstat, lutimes, mkdir, mkdtemp, open, opendir } = promises;
export const { readdir, readlink, realpath, rename, rm, rmdir, stat, symlink, truncate, unlink, utimes } = promises;

type Target = string | FileHandle;
type Chunk = string | Uint8Array;
type Options = BufferEncoding | { encoding?: BufferEncoding; flag?: string };

export async function readFile(file: Target, options?: Options): Promise<unknown> {
  return core.readFileSync(file instanceof FileHandle ? file.fd : file, options);
}

/** Besides a path and bytes, these take a handle, and chunks from a stream or any other iterable. */
function writing(flags: "w" | "a") {
  return async (file: Target, data: Chunk | Iterable<Chunk> | AsyncIterable<Chunk>, given?: Options): Promise<void> => {
    const options = { flag: flags, ...(typeof given === "string" ? { encoding: given } : given) };
    const target = file instanceof FileHandle ? file.fd : file;
    const isObject = typeof data === "object" && data !== null && !ArrayBuffer.isView(data);
    const isIterable = isObject && (Symbol.iterator in data || Symbol.asyncIterator in data);
    if (!isIterable) return core.writeFileSync(target, data as Chunk, options);
    const fd = typeof target === "number" ? target : core.openSync(target, options.flag);
    try {
      for await (const chunk of data) core.writeFileSync(fd, chunk, options);
    } finally {
      if (fd !== target) core.closeSync(fd);
    }
  };
}

export const writeFile = writing("w");
export const appendFile = writing("a");

Object.assign(FileHandle.prototype, {
  createReadStream(this: FileHandle, options?: object) {
    return createReadStream("", { ...options, fd: this });
  },
  createWriteStream(this: FileHandle, options?: object) {
    return createWriteStream("", { ...options, fd: this });
  },
  readLines(this: FileHandle, options?: object) {
    return createInterface({ input: createReadStream("", { ...options, fd: this }), crlfDelay: Infinity });
  },
  readableWebStream(this: FileHandle) {
    return Readable.toWeb(createReadStream("", { fd: this, autoClose: false }));
  },
  async write(this: FileHandle, buffer: Chunk, ...rest: never[]) {
    return { bytesWritten: core.writeSync(this.fd, buffer, ...rest), buffer };
  },
  writeFile(this: FileHandle, data: Chunk, options?: Options) {
    return writeFile(this, data, options);
  },
});
