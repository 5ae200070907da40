import { type Direction, FLUSH, type Format, STATUS, ZlibStream } from "../engine/zlib.ts";
import { viewOf } from "./bytes.ts";

const FORMATS = new Map<string, Format>([
  ["gzip", "gzip"],
  ["deflate", "zlib"],
  ["deflate-raw", "raw"],
]);

const NOTHING = new Uint8Array();

/**
 * Gives a function from the next input, or nothing at its end, to the output. That comes in small pieces and only as it
 * is asked for, so a reader can stop at a size of its choice.
 */
export function codec(direction: Direction, name: string): (input: Uint8Array | undefined) => Generator<Uint8Array> {
  const format = FORMATS.get(String(name));
  if (!format) throw new TypeError(`${name} is none of ${[...FORMATS.keys()].join(", ")}`);
  let stream = new ZlibStream(direction, format);
  let hasEnded = false;
  return function* (input) {
    const flush = input ? FLUSH.none : FLUSH.finish;
    for (let unread = input ?? NOTHING; !hasEnded || unread.length > 0; ) {
      if (hasEnded && format !== "gzip") throw new TypeError("there is data after the end of what was compressed");
      // A gzip file may be several in a row.
      if (hasEnded) stream = new ZlibStream(direction, format);
      const { status, consumed, output, isFull } = stream.step(unread, direction === "deflate" ? flush : FLUSH.none);
      unread = unread.subarray(consumed);
      hasEnded = status === STATUS.end;
      const isStarved = !hasEnded && !isFull && unread.length === 0;
      const problem = [STATUS.ok, STATUS.end, STATUS.starved].includes(status) ? isStarved && !input && "unexpected end of file" : stream.message;
      if (hasEnded || problem) stream.close();
      if (output.length > 0) yield output;
      if (problem) throw new TypeError(problem);
      if (isStarved) return;
    }
  };
}

class CodecStream {
  readonly readable: ReadableStream<Uint8Array>;
  readonly writable: WritableStream<ArrayBuffer | ArrayBufferView>;

  constructor(direction: Direction, format: string) {
    const run = codec(direction, format);
    function give(input: Uint8Array | undefined, controller: TransformStreamDefaultController<Uint8Array>): void {
      for (const output of run(input)) controller.enqueue(output);
    }
    ({ readable: this.readable, writable: this.writable } = new TransformStream<ArrayBuffer | ArrayBufferView, Uint8Array>({
      transform: (chunk, controller) => give(viewOf(chunk), controller),
      flush: (controller) => give(undefined, controller),
    }));
  }
}

export class CompressionStream extends CodecStream {
  constructor(format: string) {
    super("deflate", format);
  }
}

export class DecompressionStream extends CodecStream {
  constructor(format: string) {
    super("inflate", format);
  }
}
