/** Compressors and decompressors, each as a function from the next input to the output that it gives. */

import { constants } from "jco-std/zlib/constants.js";
import * as pako from "pako";
import { unbrotli } from "../../component/brotli.ts";
import { type Data, coded, toBuffer } from "../common.ts";

export type Codec = (input: Uint8Array, flush: number, isLast: boolean) => Iterable<Uint8Array>;

export interface Options {
  level?: number;
  windowBits?: number;
  memLevel?: number;
  strategy?: number;
  dictionary?: Data;
  flush?: number;
  finishFlush?: number;
  maxOutputLength?: number;
}

/** zlib is told the format through the number of bits of its window. */
const FORMATS = {
  zlib: (bits: number) => bits,
  raw: (bits: number) => -bits,
  gzip: (bits: number) => bits + 16,
  either: (bits: number) => bits + 32,
};

type Format = keyof typeof FORMATS;

const CHUNK = 1 << 16;
const GZIP_MAGIC = 0x1f;

function failure(status: number, message: string): Error {
  const code = Object.entries(constants).find(([name, value]) => value === status && /^Z_.*(_ERROR|_DICT)$/.test(name))?.[0];
  return Object.assign(coded(new Error(message), code ?? "Z_ERRNO"), { errno: status });
}

function give(stream: pako.ZStream, input: Uint8Array): void {
  Object.assign(stream, { input, next_in: 0, avail_in: input.length });
}

/** Runs zlib once, with new room for its output. */
function step(stream: pako.ZStream, run: typeof pako.zlibDeflate, flush: number): [status: number, output: Uint8Array] {
  Object.assign(stream, { output: new Uint8Array(CHUNK), next_out: 0, avail_out: CHUNK });
  const status = run(stream, flush as pako.Z_FlushMode);
  return [status, stream.output.slice(0, stream.next_out)];
}

export function deflating(format: Format): (options: Options) => Codec {
  return ({ level = -1, windowBits = 15, memLevel = 8, strategy = 0, dictionary }) => {
    const stream = new pako.ZStream();
    const status = pako.zlibDeflateInit2(stream, level, 8, FORMATS[format](windowBits), memLevel, strategy as pako.Z_Strategy);
    if (status !== pako.Z_OK) throw coded(new RangeError("level, windowBits, memLevel or strategy is out of range"), "ERR_OUT_OF_RANGE");
    if (dictionary) pako.zlibDeflateSetDictionary(stream, toBuffer(dictionary));
    return function* (input, flush) {
      give(stream, input);
      do yield step(stream, pako.zlibDeflate, flush)[1];
      while (stream.avail_out === 0);
    };
  };
}

export function inflating(format: Format): (options: Options) => Codec {
  return ({ windowBits, dictionary }) => {
    const stream = new pako.ZStream();
    pako.zlibInflateInit2(stream, FORMATS[format](windowBits || 15));
    if (dictionary && format === "raw") pako.zlibInflateSetDictionary(stream, toBuffer(dictionary));
    let isGzip: boolean | undefined;
    let hasEnded = false;
    return function* (input, flush) {
      give(stream, input);
      if (input.length > 0) isGzip ??= format !== "raw" && input[0] === GZIP_MAGIC;
      for (;;) {
        if (hasEnded) {
          // A gzip file may be several in a row. Anything else after the end is ignored.
          if (!isGzip || stream.avail_in === 0 || input[stream.next_in] === 0) return;
          pako.zlibInflateReset(stream);
        }
        const [status, output] = step(stream, pako.zlibInflate, pako.Z_NO_FLUSH);
        yield output;
        hasEnded = status === pako.Z_STREAM_END;
        if (status === pako.Z_NEED_DICT) {
          if (!dictionary) throw failure(status, "Missing dictionary");
          if (pako.zlibInflateSetDictionary(stream, toBuffer(dictionary)) !== pako.Z_OK) throw failure(status, "Bad dictionary");
        } else if (status < 0 && status !== pako.Z_BUF_ERROR) {
          throw failure(status, stream.msg);
        } else if (!hasEnded && stream.avail_out > 0) {
          if (flush === pako.Z_FINISH) throw failure(pako.Z_BUF_ERROR, "unexpected end of file");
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
    const isEmpty = flush !== pako.Z_FINISH && chunks.every(({ length }) => length === 0);
    if (isLast && !isEmpty) yield unbrotli(chunks);
  };
}
