/** Streams of files. They are functions and not classes, because graceful-fs calls them on objects of its own. */

import { Buffer } from "node:buffer";
import { Readable, Writable } from "node:stream";
import { core } from "./core.ts";

type Done = (error?: Error | null) => void;

interface Options {
  fd?: number | { fd: number; close(): Promise<void> } | null;
  flags?: string;
  encoding?: BufferEncoding;
  start?: number;
  end?: number;
  autoClose?: boolean;
}

interface FileStream {
  path: string;
  fd: number | null;
  flags: string;
  pending: boolean;
  autoClose: boolean;
  /** Nothing, to go on from where the file is. */
  pos: number | undefined;
  /** The `FileHandle` that it was given, which must learn that its file is closed. */
  handle: { close(): Promise<void> } | undefined;
}

type Reading = Readable & FileStream & { bytesRead: number; end: number };
type Writing = Writable & FileStream & { bytesWritten: number };

function toOptions(options: Options | BufferEncoding | undefined): Options {
  return typeof options === "string" ? { encoding: options } : (options ?? {});
}

function fields(path: string, flags: string, { fd = null, start, autoClose, ...options }: Options): FileStream {
  const handle = typeof fd === "object" && fd !== null ? fd : undefined;
  const number = handle ? handle.fd : (fd as number | null);
  return { path, fd: number, handle, flags: options.flags ?? flags, pending: number === null, pos: start, autoClose: autoClose !== false };
}

function reporting(done: Done, work: () => void): void {
  try {
    work();
  } catch (error) {
    return done(error as Error);
  }
  done();
}

const shared = {
  _construct(this: Reading | Writing, done: Done): void {
    if (this.fd !== null) return done();
    reporting(done, () => (this.fd = core.openSync(this.path, this.flags)));
    if (this.fd === null) return;
    this.pending = false;
    this.emit("open", this.fd);
    this.emit("ready");
  },

  _destroy(this: Reading | Writing, error: Error | null, done: Done): void {
    const { fd, handle } = this;
    this.fd = null;
    if (handle) handle.close().then(() => done(error), done);
    else reporting((failure) => done(error ?? failure), () => fd !== null && core.closeSync(fd));
  },

  close(this: Reading | Writing, callback?: () => void): void {
    if (callback && this.closed) queueMicrotask(callback);
    else if (callback) this.once("close", callback);
    if (this instanceof Writable && !this.writableFinished) this.end(() => this.destroy());
    else this.destroy();
  },
};

export function ReadStream(this: Reading, path: string, given?: Options | BufferEncoding): void {
  const options = toOptions(given);
  Object.assign(this, fields(path, "r", options), { start: options.start, end: options.end ?? Infinity, bytesRead: 0 });
  Reflect.apply(Readable, this, [{ ...options, autoDestroy: this.autoClose }]);
}

export function WriteStream(this: Writing, path: string, given?: Options | BufferEncoding): void {
  const options = toOptions(given);
  Object.assign(this, fields(path, "w", options), { bytesWritten: 0 });
  Reflect.apply(Writable, this, [{ ...options, defaultEncoding: options.encoding, autoDestroy: this.autoClose }]);
}

Object.assign(Object.setPrototypeOf(ReadStream.prototype, Readable.prototype), shared, {
  _read(this: Reading, size: number): void {
    const buffer = Buffer.alloc(Math.max(0, Math.min(size, this.end + 1 - (this.pos ?? this.bytesRead))));
    let length: number;
    try {
      length = core.readSync(this.fd as number, buffer, 0, buffer.length, this.pos);
    } catch (error) {
      return void this.destroy(error as Error);
    }
    this.bytesRead += length;
    if (this.pos !== undefined) this.pos += length;
    // In Node a chunk never comes before `read` has returned, and code that adds listeners relies on that.
    queueMicrotask(() => this.push(length > 0 ? buffer.subarray(0, length) : null));
  },
});

Object.assign(Object.setPrototypeOf(WriteStream.prototype, Writable.prototype), shared, {
  _write(this: Writing, chunk: Buffer, _: string, done: Done): void {
    reporting(done, () => {
      this.bytesWritten += core.writeSync(this.fd as number, chunk, 0, chunk.length, this.pos);
      if (this.pos !== undefined) this.pos += chunk.length;
    });
  },
});

export function createReadStream(path: string, options?: Options | BufferEncoding): Reading {
  return Reflect.construct(ReadStream, [path, options]);
}

export function createWriteStream(path: string, options?: Options | BufferEncoding): Writing {
  return Reflect.construct(WriteStream, [path, options]);
}
