/** Compressors and decompressors, each as a function from the next input to the output that it gives. */

import { constants } from "jco-std/zlib/constants.js";
import { unbrotli } from "../../component/brotli.ts";
import { FLUSH, type Format, STATUS } from "../../engine/zlib.ts";
import { coded } from "../common.ts";
import { type Stream, type Tuning, openStream } from "./streams.ts";

export type Codec = (input: Uint8Array, flush: number, isLast: boolean) => Iterable<Uint8Array>;

export interface Options extends Tuning {
  flush?: number;
  finishFlush?: number;
  maxOutputLength?: number;
}

const GZIP_MAGIC = 0x1f;

function failure(status: number, message: string): Error {
  const code = Object.entries(constants).find(([name, value]) => value === status && /^Z_.*(_ERROR|_DICT)$/.test(name))?.[0];
  return Object.assign(coded(new Error(message), code ?? "Z_ERRNO"), { errno: status });
}

export function deflating(format: Format): (options: Options) => Codec {
  return (options) => {
    const stream = openStream("deflate", format, options);
    return function* (input, flush) {
      for (let unread = input; ; ) {
        const { status, consumed, output, isFull } = stream.step(unread, flush);
        unread = unread.subarray(consumed);
        if (status === STATUS.end) stream.close();
        yield output;
        if (status !== STATUS.ok || (!isFull && unread.length === 0)) return;
      }
    };
  };
}

export function inflating(wanted: Format | "either"): (options: Options) => Codec {
  return (options) => {
    let format: Format | undefined;
    /** Nothing before the first input, and after the end. */
    let stream: Stream | undefined;
    return function* (input, flush) {
      for (let unread = input; ; ) {
        if (!stream) {
          // A gzip file may be several in a row. Anything else after the end is ignored.
          const isOver = format ? format !== "gzip" || !unread[0] : unread.length === 0 && flush !== FLUSH.finish;
          if (isOver) return;
          format ??= wanted !== "either" ? wanted : unread[0] === GZIP_MAGIC ? "gzip" : "zlib";
          stream = openStream("inflate", format, options);
        }
        const { status, consumed, output, isFull } = stream.step(unread, FLUSH.none);
        unread = unread.subarray(consumed);
        yield output;
        if (status === STATUS.end) {
          stream.close();
          stream = undefined;
        } else if (status === STATUS.needsDictionary) {
          throw failure(status, options.dictionary ? "Bad dictionary" : "Missing dictionary");
        } else if (status < 0 && status !== STATUS.starved) {
          throw failure(status, stream.message);
        } else if (!isFull && unread.length === 0) {
          if (flush === FLUSH.finish) throw failure(STATUS.starved, "unexpected end of file");
          return;
        }
      }
    };
  };
}

/** The decoder takes only a whole input, so all is kept until the end. */
export function unbrotliing(): Codec {
  const chunks: Uint8Array[] = [];
  return function* (input, flush, isLast) {
    chunks.push(input);
    // HTTP clients ask for a lenient end, so that an empty body is no error.
    const isEmpty = flush !== FLUSH.finish && chunks.every(({ length }) => length === 0);
    if (isLast && !isEmpty) yield unbrotli(chunks);
  };
}
