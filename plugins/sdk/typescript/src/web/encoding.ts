/** Decoding text in every encoding of the web's, and the streams for text. */

import { NativeDecoder, encoder } from "./bytes.ts";

type Decoder = InstanceType<typeof NativeDecoder>;

let Legacy: typeof NativeDecoder | undefined;

/** The library is loaded at its first use. It looks at the global decoder, and must find the engine's own. */
function legacyDecoder(): typeof NativeDecoder {
  const own = globalThis.TextDecoder;
  globalThis.TextDecoder = NativeDecoder;
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    return require("@exodus/bytes/encoding.js").TextDecoder;
  } finally {
    globalThis.TextDecoder = own;
  }
}

export class TextDecoder {
  readonly #decoder: Decoder;

  constructor(label = "utf-8", options?: TextDecoderOptions) {
    const Kind = /^\s*utf-?8\s*$/i.test(label) ? NativeDecoder : (Legacy ??= legacyDecoder());
    this.#decoder = new Kind(label, options ?? {});
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }

  decode(...args: Parameters<Decoder["decode"]>): string {
    return this.#decoder.decode(...args);
  }
}

/** `convert` is given nothing at the end. */
function transforming<In, Out extends { length: number }>(convert: (chunk: In | undefined) => Out): ReadableWritablePair<Out, In> {
  function give(chunk: In | undefined, controller: TransformStreamDefaultController<Out>): void {
    const output = convert(chunk);
    if (output.length > 0) controller.enqueue(output);
  }
  const { readable, writable } = new TransformStream<In, Out>({ transform: give, flush: (controller) => give(undefined, controller) });
  return { readable, writable };
}

export class TextDecoderStream {
  constructor(label?: string, options?: TextDecoderOptions) {
    const decoder = new TextDecoder(label, options);
    const { encoding, fatal, ignoreBOM } = decoder;
    const pair = transforming((chunk: Uint8Array | undefined) => decoder.decode(chunk, { stream: chunk !== undefined }));
    Object.assign(this, { encoding, fatal, ignoreBOM }, pair);
  }
}

export class TextEncoderStream {
  readonly encoding = "utf-8";

  constructor() {
    // A chunk may end between the halves of a surrogate pair.
    let held = "";
    const pair = transforming((chunk: string | undefined) => {
      const text = held + (chunk ?? "");
      held = chunk !== undefined && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      return encoder.encode(text.slice(0, text.length - held.length));
    });
    Object.assign(this, pair);
  }
}
