/** One of zlib's streams. The compiled one has the usual options only, and a port to JavaScript, which is far slower, has the rest. */

import * as pako from "pako";
import { type Direction, type Format, type Step, ZlibStream } from "../../engine/zlib.ts";
import { type Data, coded, toBuffer } from "../common.ts";

export interface Tuning {
  level?: number;
  windowBits?: number;
  memLevel?: number;
  strategy?: number;
  dictionary?: Data;
}

export type Stream = Pick<ZlibStream, "step" | "message" | "close">;

/** zlib is told the format through the number of bits of its window. */
const WINDOW_BITS = { zlib: (bits: number) => bits, raw: (bits: number) => -bits, gzip: (bits: number) => bits + 16 };
const CHUNK = 1 << 16;

class PortedStream implements Stream {
  readonly #stream = new pako.ZStream();
  readonly #run: typeof pako.zlibDeflate;
  readonly #dictionary: Uint8Array | undefined;

  constructor(direction: Direction, format: Format, { level = -1, windowBits, memLevel = 8, strategy = 0, dictionary }: Tuning) {
    const stream = this.#stream;
    const bits = WINDOW_BITS[format](windowBits || 15);
    const isDeflating = direction === "deflate";
    const status = isDeflating ? pako.zlibDeflateInit2(stream, level, 8, bits, memLevel, strategy as pako.Z_Strategy) : pako.zlibInflateInit2(stream, bits);
    if (status !== pako.Z_OK) throw coded(new RangeError("level, windowBits, memLevel or strategy is out of range"), "ERR_OUT_OF_RANGE");
    this.#run = isDeflating ? pako.zlibDeflate : pako.zlibInflate;
    this.#dictionary = dictionary ? toBuffer(dictionary) : undefined;
    if (this.#dictionary && isDeflating) pako.zlibDeflateSetDictionary(stream, this.#dictionary);
    else if (this.#dictionary && format === "raw") pako.zlibInflateSetDictionary(stream, this.#dictionary);
  }

  step(input: Uint8Array, flush: number): Step {
    const stream = Object.assign(this.#stream, { input, next_in: 0, avail_in: input.length, output: new Uint8Array(CHUNK), next_out: 0, avail_out: CHUNK });
    let status: number = this.#run(stream, flush as pako.Z_FlushMode);
    if (status === pako.Z_NEED_DICT && this.#dictionary && pako.zlibInflateSetDictionary(stream, this.#dictionary) === pako.Z_OK) status = pako.Z_OK;
    return { status, consumed: stream.next_in, output: stream.output.slice(0, stream.next_out), isFull: stream.avail_out === 0 };
  }

  get message(): string {
    return this.#stream.msg;
  }

  /** It holds nothing outside the collector's reach. */
  close(): void {}
}

export function openStream(direction: Direction, format: Format, tuning: Tuning): Stream {
  const { level = -1, windowBits = 15, memLevel = 8, strategy = 0, dictionary } = tuning;
  const isUsual = level >= -1 && level <= 9 && windowBits === 15 && memLevel === 8 && strategy === 0 && !dictionary;
  return isUsual ? new ZlibStream(direction, format, level) : new PortedStream(direction, format, tuning);
}
