/** Small things that the classes for bodies share. */

export type Bytes = Uint8Array<ArrayBuffer>;

/** These are the engine's own, which know only UTF-8 and UTF-16. */
export const { TextDecoder: NativeDecoder } = globalThis;
export const encoder = new TextEncoder();
export const decoder = new NativeDecoder();

export function isBinary(value: unknown): value is ArrayBuffer | ArrayBufferView {
  return value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

/** Shares the memory. */
export function viewOf(source: ArrayBuffer | ArrayBufferView): Bytes {
  if (!isBinary(source)) throw new TypeError("expected an ArrayBuffer, or a view of one");
  return source instanceof ArrayBuffer ? new Uint8Array(source) : new Uint8Array(source.buffer as ArrayBuffer, source.byteOffset, source.byteLength);
}

/** Always a copy. */
export function joined(parts: Uint8Array[]): Bytes {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

/** One character for each byte, as in a header. */
export function asLatin1(bytes: Uint8Array): string {
  const PIECE = 8192;
  let text = "";
  for (let at = 0; at < bytes.length; at += PIECE) text += String.fromCharCode.apply(undefined, bytes.subarray(at, at + PIECE) as never);
  return text;
}

/** The next part of some bytes, or nothing at their end. */
export type Read = () => Promise<Uint8Array | undefined>;

/**
 * The parts must be the reader's own, since a stream of bytes takes their buffers away.
 *
 * @param close Is called when the stream ends in any way.
 */
export function streamOf(read: Read, close?: () => void): ReadableStream<Bytes> {
  let isOpen = true;
  function end(): void {
    isOpen = false;
    close?.();
  }
  async function pull(controller: ReadableByteStreamController): Promise<void> {
    try {
      let chunk = await read();
      while (chunk?.length === 0) chunk = await read();
      if (!isOpen) return;
      if (chunk) return controller.enqueue(chunk as Bytes);
      controller.close();
      controller.byobRequest?.respond(0);
    } catch (error) {
      controller.error(error);
    }
    end();
  }
  return new ReadableStream({ type: "bytes", pull, cancel: end });
}

/** Gives a copy of the bytes, once. */
export function reading(bytes: Uint8Array): Read {
  const parts = [bytes];
  return async () => parts.pop()?.slice();
}
