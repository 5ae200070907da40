/** The forms in which Node offers each codec: a stream, a function that makes one, and two that take a whole input. */

import { Buffer } from "node:buffer";
import { Transform, type TransformCallback } from "node:stream";
import { Z_FINISH, Z_FULL_FLUSH, Z_NO_FLUSH } from "pako";
import { type Data, coded, toBuffer, withCallback } from "../common.ts";
import type { Codec, Options } from "./codecs.ts";

const NOTHING = new Uint8Array();

/** It stops as soon as there is too much, so that a small input cannot fill the memory. */
function collect(outputs: Iterable<Uint8Array>, most = Infinity): Buffer {
  const chunks = [];
  let length = 0;
  for (const chunk of outputs) {
    length += chunk.length;
    if (length > most) throw coded(new RangeError(`Cannot create a Buffer larger than ${most} bytes`), "ERR_BUFFER_TOO_LARGE");
    chunks.push(chunk);
  }
  // tar replaces `Buffer.concat` while it calls `_processChunk`.
  const whole = Buffer.alloc(length);
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}

class CodecStream extends Transform {
  bytesWritten = 0;
  /** tar drives the stream by hand, through this and `_processChunk`. */
  _handle = { close(): void {} };
  readonly #makeCodec: (options: Options) => Codec;
  readonly #options: Options;
  /** The empty chunks that stand for calls of `flush`, so that each waits for what was written before it. */
  readonly #flushes = new WeakMap<Buffer, number>();
  #codec: Codec;

  constructor(makeCodec: (options: Options) => Codec, options: Options) {
    // To a stream, the option `flush` is a function.
    super({ ...options, flush: undefined });
    this.#makeCodec = makeCodec;
    this.#options = options;
    this.#codec = makeCodec(options);
  }

  #run(input: Uint8Array, flush: number, isLast: boolean, done: TransformCallback): void {
    this.bytesWritten += input.length;
    try {
      for (const output of this.#codec(input, flush, isLast)) {
        if (this.destroyed) break;
        if (output.length > 0) this.push(toBuffer(output));
      }
    } catch (error) {
      return done(error as Error);
    }
    done();
  }

  override _transform(chunk: Buffer, _: string, done: TransformCallback): void {
    queueMicrotask(() => this.#run(chunk, this.#flushes.get(chunk) ?? this.#options.flush ?? Z_NO_FLUSH, false, done));
  }

  override _flush(done: TransformCallback): void {
    this.#run(NOTHING, this.#options.finishFlush ?? Z_FINISH, true, done);
  }

  _processChunk(chunk: Uint8Array, flush: number): Buffer {
    return collect(this.#codec(chunk, flush, flush === Z_FINISH));
  }

  flush(kind?: number | (() => void), callback?: () => void): void {
    const marker = Buffer.alloc(0);
    this.#flushes.set(marker, typeof kind === "number" ? kind : Z_FULL_FLUSH);
    this.write(marker, typeof kind === "function" ? kind : callback);
  }

  reset(): void {
    this.#codec = this.#makeCodec(this.#options);
  }

  close(callback?: () => void): void {
    if (callback) this.once("close", callback);
    this.destroy();
  }
}

export function forms(makeCodec: (options: Options) => Codec) {
  class Stream extends CodecStream {
    constructor(options?: Options) {
      super(makeCodec, options ?? {});
    }
  }
  function sync(data: Data, options: Options = {}): Buffer {
    return collect(makeCodec(options)(toBuffer(data, "utf8", "buffer"), options.finishFlush ?? Z_FINISH, true), options.maxOutputLength);
  }
  return [Stream, (options?: Options) => new Stream(options), withCallback(sync), sync] as const;
}
