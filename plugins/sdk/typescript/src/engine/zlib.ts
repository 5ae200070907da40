/** zlib as compiled code, with the usual window and no dictionary. */

import { VIEW_START, allocate, i32, u8 } from "./memory.ts";
import { natives } from "./natives.ts";

export type Format = "zlib" | "raw" | "gzip";
export type Direction = "deflate" | "inflate";

export interface Step {
  status: number;
  consumed: number;
  output: Uint8Array;
  /** Whether it may have more output, even for no more input. */
  isFull: boolean;
}

export const STATUS = { ok: 0, end: 1, needsDictionary: 2, starved: -5 };
export const FLUSH = { none: 0, finish: 4 };

/** Of the input and of the output, in one step. */
const CHUNK = 1 << 16;
/** Of the member `msg` in zlib's `z_stream`. */
const MESSAGE_OFFSET = 24;

const SUFFIXES = { zlib: "", raw: "_raw", gzip: "_gzip" } as const;

/** Room for one step's input, and then its output. */
let room: number | undefined;

const abandoned = new FinalizationRegistry<() => void>((end) => end());

export class ZlibStream {
  readonly #direction: Direction;
  readonly #end: () => void;
  #address: number;

  constructor(direction: Direction, format: Format, level = -1) {
    room ??= allocate(2 * CHUNK);
    const address = natives.deflate_new();
    // Before it is set up, a step only makes the stream's copy of the input as large as it can get. To enlarge
    // that later, the module would use an allocator of its own, which it no longer has.
    natives.inflate_process(address, room, CHUNK, room, 0, FLUSH.none);
    if (natives[`${direction}_init${SUFFIXES[format]}`](address, level) !== STATUS.ok) throw new RangeError("zlib has no room, or no such level");
    this.#direction = direction;
    this.#address = address;
    this.#end = natives[`${direction}_end`].bind(undefined, address);
    abandoned.register(this, this.#end, this);
  }

  /** Runs zlib once. */
  step(input: Uint8Array, flush: number): Step {
    const start = room as number;
    const part = input.subarray(0, CHUNK);
    u8.set(part, start - VIEW_START);
    const flushNow = part.length < input.length ? FLUSH.none : flush;
    const answer = natives[`${this.#direction}_process`](this.#address, start, part.length, start + CHUNK, CHUNK, flushNow);
    const size = answer & 0xffffff;
    const output = u8.slice(start + CHUNK - VIEW_START, start + CHUNK - VIEW_START + size);
    return { status: answer >> 24, consumed: natives.inflate_last_consumed(this.#address), output, isFull: size === CHUNK };
  }

  /** zlib's words for the last error. */
  get message(): string {
    const start = (i32[(this.#address + MESSAGE_OFFSET - VIEW_START) >> 2] as number) - VIEW_START;
    return start < 0 ? "zlib has failed" : new TextDecoder().decode(u8.slice(start, u8.indexOf(0, start)));
  }

  close(): void {
    if (abandoned.unregister(this)) this.#end();
    this.#address = 0;
  }
}
