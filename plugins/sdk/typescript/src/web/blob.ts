import { type Bytes, decoder, encoder, isBinary, joined, reading, streamOf, viewOf } from "./bytes.ts";

/** A blob's own bytes, which must not be changed. */
export let bytesOf: (blob: Blob) => Bytes;

export class Blob {
  readonly #bytes: Bytes;
  readonly #type: string;

  static {
    bytesOf = (blob) => blob.#bytes;
  }

  constructor(parts: Iterable<unknown> = [], options?: BlobPropertyBag | null) {
    if (typeof parts !== "object" || parts === null) throw new TypeError("The parts of a Blob must be a list");
    const toBytes = (part: unknown): Bytes => {
      if (part instanceof Blob) return part.#bytes;
      return isBinary(part) ? viewOf(part) : encoder.encode(String(part));
    };
    this.#bytes = joined([...parts].map(toBytes));
    const type = String(options?.type ?? "");
    this.#type = /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async bytes(): Promise<Bytes> {
    return this.#bytes.slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return this.#bytes.slice().buffer;
  }

  async text(): Promise<string> {
    return decoder.decode(this.#bytes);
  }

  stream(): ReadableStream<Bytes> {
    return streamOf(reading(this.#bytes));
  }
}

export class File extends Blob {
  readonly #name: string;
  readonly #lastModified: number;

  constructor(parts: Iterable<unknown>, name: string, options?: FilePropertyBag | null) {
    super(parts, options);
    if (name === undefined) throw new TypeError("A File needs a name");
    this.#name = String(name);
    this.#lastModified = Number(options?.lastModified ?? Date.now());
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }
}
