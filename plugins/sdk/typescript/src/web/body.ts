/** What a request and a response share. Streams are slow in an interpreter, so a body becomes one only when it is asked for it. */

import { Blob, bytesOf } from "./blob.ts";
import { type Bytes, type Read, decoder, encoder, isBinary, joined, reading, streamOf, viewOf } from "./bytes.ts";
import { FormData } from "./form-data.ts";
import { readForm, writeForm } from "./multipart.ts";

/** A body that is still arriving from the host. */
export class Arriving {
  readonly read: Read;
  readonly close: () => void;

  constructor(read: Read, close: () => void) {
    this.read = read;
    this.close = close;
  }
}

export type Source = Bytes | Arriving | ReadableStream<Uint8Array> | null;

function sourceOf(given: unknown): [Source, type?: string] {
  if (given === undefined || given === null) return [null];
  if (given instanceof Arriving || given instanceof ReadableStream) return [given];
  if (given instanceof Blob) return [bytesOf(given), given.type];
  if (isBinary(given)) return [viewOf(given).slice()];
  if (given instanceof URLSearchParams) return [encoder.encode(String(given)), "application/x-www-form-urlencoded;charset=UTF-8"];
  if (given instanceof FormData) {
    const { bytes, type } = writeForm(given);
    return [bytes, type];
  }
  // Node.js takes its own streams so.
  if (typeof given === "object" && Symbol.asyncIterator in given) return [Reflect.get(ReadableStream, "from")(given)];
  return [encoder.encode(String(given)), "text/plain;charset=UTF-8"];
}

async function readAll(source: Arriving | ReadableStream<Uint8Array>): Promise<Bytes> {
  const reader = source instanceof Arriving ? undefined : source.getReader();
  const read = source instanceof Arriving ? source.read : async () => (await reader?.read())?.value;
  const parts: Uint8Array[] = [];
  try {
    for (let part = await read(); part !== undefined; part = await read()) parts.push(typeof part === "string" ? encoder.encode(part) : viewOf(part));
  } finally {
    if (source instanceof Arriving) source.close();
  }
  return joined(parts);
}

/** Takes a body away from a request, for the one that is made of it. */
export let take: (body: Body) => Source;
/** Gives the same bytes again, for a clone. */
export let copy: (body: Body) => Source;

export class Body {
  readonly #headers: Headers;
  #source: Source;
  #isTaken = false;

  static {
    take = (body) => body.#take();
    copy = (body) => {
      body.#checkUnused();
      if (body.#source === null || body.#source instanceof Uint8Array) return body.#source;
      const [kept, given] = (body.body as ReadableStream<Uint8Array>).tee();
      body.#source = kept;
      return given;
    };
  }

  constructor(given: unknown, headers: HeadersInit | undefined) {
    const [source, type] = sourceOf(given);
    this.#source = source;
    this.#headers = new Headers(headers ?? undefined);
    if (type && !this.#headers.has("content-type")) this.#headers.set("content-type", type);
  }

  get headers(): Headers {
    return this.#headers;
  }

  get body(): ReadableStream<Uint8Array> | null {
    const source = this.#source;
    if (source === null || source instanceof ReadableStream) return source;
    const stream = source instanceof Arriving ? streamOf(source.read, source.close) : streamOf(reading(source));
    if (this.#isTaken) stream.getReader();
    return (this.#source = stream);
  }

  /** No standard API says whether a stream has been read from, so this looks at the library's own mark. */
  get bodyUsed(): boolean {
    return this.#isTaken || (this.#source instanceof ReadableStream && Reflect.get(this.#source, "_disturbed") === true);
  }

  #checkUnused(): void {
    if (this.bodyUsed || (this.#source instanceof ReadableStream && this.#source.locked)) throw new TypeError("Body is unusable: Body has already been read");
  }

  #take(): Source {
    this.#checkUnused();
    this.#isTaken = this.#source !== null;
    return this.#source;
  }

  async bytes(): Promise<Bytes> {
    const source = this.#take() ?? new Uint8Array();
    return source instanceof Uint8Array ? source.slice() : readAll(source);
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    return decoder.decode(await this.bytes());
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async blob(): Promise<Blob> {
    return new Blob([await this.bytes()], { type: this.#headers.get("content-type") ?? "" });
  }

  async formData(): Promise<FormData> {
    return readForm(await this.bytes(), this.#headers.get("content-type") ?? "");
  }
}
