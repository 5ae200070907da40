/** Makes a `Response` of an answer, and undoes the compression of its body. */

import type { Exchange } from "./fetch.ts";
import type { Answer } from "./http.ts";

type Read = Answer["read"];

/** Given the first part of a body and the way to the rest, gives the way to what they decode to. */
type Decoder = (first: Uint8Array, rest: Read) => Read;

const WITHOUT_BODY = [204, 205, 304];
/** Each coding may multiply the size, so Node and curl take no more than this many either. */
const MOST_CODINGS = 5;
/** A decoder gives all that a piece holds at once, so small pieces let a reader stop at a size of its choice. */
const PIECE = 16 << 10;

/** @param close Is called when the stream ends in any way. */
function streamOf(read: Read, close?: () => void): ReadableStream<Uint8Array> {
  let isOpen = true;
  function end(): void {
    isOpen = false;
    close?.();
  }
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    try {
      const chunk = await read();
      if (chunk) return controller.enqueue(chunk);
      if (isOpen) controller.close();
    } catch (error) {
      controller.error(error);
    }
    end();
  }
  return new ReadableStream({ pull, cancel: end });
}

function inflating(format: CompressionFormat, first: Uint8Array, rest: Read): Read {
  let unread: Uint8Array | undefined = first;
  const pieces = streamOf(async () => {
    if (unread?.length === 0) unread = await rest();
    const piece = unread?.subarray(0, PIECE);
    unread = unread?.subarray(PIECE);
    return piece;
  });
  const reader = pieces.pipeThrough(new DecompressionStream(format) as TransformStream<Uint8Array, Uint8Array>).getReader();
  return async () => (await reader.read()).value;
}

export const decoders = new Map<string, Decoder>([
  ["gzip", (first, rest) => inflating("gzip", first, rest)],
  ["x-gzip", (first, rest) => inflating("gzip", first, rest)],
  // Some servers leave out zlib's header, whose first byte names the method 8.
  ["deflate", (first, rest) => inflating(((first[0] ?? 0) & 0x0f) === 8 ? "deflate" : "deflate-raw", first, rest)],
]);

/** An empty body is empty in every coding. */
function decoding(read: Read, decoder: Decoder): Read {
  let decoded: Read | undefined;
  return async () => {
    if (!decoded) {
      const first = await read();
      decoded = first ? decoder(first, read) : read;
    }
    return decoded();
  };
}

/** The decoders of a body, outermost first. None, if any of its codings is unknown. */
function decodersFor(headers: Answer["headers"]): Decoder[] {
  const named = headers.filter(([name]) => name === "content-encoding").flatMap(([, value]) => value.toLowerCase().split(","));
  const found = named.filter((coding) => !["", "identity"].includes(coding.trim())).map((coding) => decoders.get(coding.trim()));
  return found.length <= MOST_CODINGS && found.every((decoder) => decoder !== undefined) ? found.reverse() : [];
}

export function toResponse({ url, method }: Exchange, answer: Answer): Response {
  const hasBody = method !== "HEAD" && !WITHOUT_BODY.includes(answer.status);
  const steps = hasBody ? decodersFor(answer.headers) : [];
  // These two are not true of a decoded body, and code that reads them would decode it a second time.
  const headers = steps.length === 0 ? answer.headers : answer.headers.filter(([name]) => !/^content-(encoding|length)$/.test(name));
  if (!hasBody) answer.close();
  const response = new Response(hasBody ? streamOf(steps.reduce(decoding, answer.read), answer.close) : null, { status: answer.status, headers });
  return Object.defineProperty(response, "url", { value: url.replace(/#.*/, "") });
}
