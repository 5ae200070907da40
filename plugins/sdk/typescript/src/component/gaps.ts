/** Parts of the web's standards that packages rely on, and that the engine may lack. */

function supply(owner: object, members: object): void {
  for (const name of Reflect.ownKeys(members)) {
    if (!(name in owner)) Object.defineProperty(owner, name, { value: Reflect.get(members, name), writable: true, configurable: true });
  }
}

// Packages recognize these by their tags.
for (const name of ["AbortController", "AbortSignal", "FormData", "Headers", "URL", "URLSearchParams"] as const) {
  supply(globalThis[name].prototype, { [Symbol.toStringTag]: name });
}

function parseUrl(url: string, base?: string): URL | null {
  try {
    return base === undefined ? new URL(url) : new URL(url, base);
  } catch {
    return null;
  }
}

supply(URL, { parse: parseUrl, canParse: (url: string, base?: string) => parseUrl(url, base) !== null });

async function* values<T>(this: ReadableStream<T>, { preventCancel = false } = {}): AsyncGenerator<T> {
  const reader = this.getReader();
  let isWaiting = false;
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      isWaiting = true;
      yield read.value;
      isWaiting = false;
    }
  } finally {
    if (isWaiting && !preventCancel) await reader.cancel();
    reader.releaseLock();
  }
}

supply(ReadableStream.prototype, { values, [Symbol.asyncIterator]: values });

supply(ReadableStream, {
  from<T>(source: AsyncIterable<T> | Iterable<T>): ReadableStream<T> {
    const iterator = (async function* () {
      yield* source;
    })();
    async function pull(controller: ReadableStreamDefaultController<T>): Promise<void> {
      const next = await iterator.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    }
    return new ReadableStream({ pull, cancel: async () => void (await iterator.return()) }, { highWaterMark: 0 });
  },
});

async function bytes(this: Body): Promise<Uint8Array> {
  return new Uint8Array(await this.arrayBuffer());
}

supply(Request.prototype, { bytes });
supply(Response.prototype, {
  bytes,
  /** Splitting the body locks it, so the original then reads through a response that has the other half. */
  clone(this: Response): Response {
    const { status, statusText, headers, url, redirected } = this;
    const halves = this.body?.tee() ?? [null, null];
    const [kept, copy] = halves.map((body) => new Response(body, { status, statusText, headers })) as [Response, Response];
    for (const name of ["body", "bodyUsed", "arrayBuffer", "blob", "formData", "json", "text"] as const) {
      const get = (): unknown => (typeof kept[name] === "function" ? kept[name].bind(kept) : kept[name]);
      Object.defineProperty(this, name, { get, configurable: true });
    }
    return Object.defineProperties(copy, { url: { value: url }, redirected: { value: redirected } });
  },
});

supply(globalThis, {
  TextDecoderStream: class {
    readable: ReadableStream<string>;
    writable: WritableStream<Uint8Array>;

    constructor(label?: string, options?: TextDecoderOptions) {
      const decoder = new TextDecoder(label, options);
      const give = (controller: TransformStreamDefaultController<string>, text: string): void => void (text && controller.enqueue(text));
      ({ readable: this.readable, writable: this.writable } = new TransformStream<Uint8Array, string>({
        transform: (chunk, controller) => give(controller, decoder.decode(chunk, { stream: true })),
        flush: (controller) => give(controller, decoder.decode()),
      }));
    }
  },
});
