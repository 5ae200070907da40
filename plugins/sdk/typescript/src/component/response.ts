/** Makes a `Response` of an answer, and undoes the compression of its body. */

import { Arriving } from "../web/body.ts";
import type { Read } from "../web/bytes.ts";
import { codec } from "../web/compression.ts";
import { blobsByUrl } from "../web/object-urls.ts";
import { Response, WITHOUT_BODY, asReceived } from "../web/response.ts";
import type { Exchange } from "./fetch.ts";
import type { Answer } from "./http.ts";

/** Given the first part of a body and the way to the rest, gives the way to what they decode to. */
type Decoder = (first: Uint8Array, rest: Read) => Read;

/** Each coding may multiply the size, so Node and curl take no more than this many either. */
const MOST_CODINGS = 5;

function inflating(format: CompressionFormat, first: Uint8Array, rest: Read): Read {
  const inflate = codec("inflate", format);
  let outputs = inflate(first);
  let hasEnded = false;
  return async () => {
    for (;;) {
      const next = outputs.next();
      if (!next.done || hasEnded) return next.value;
      const input = await rest();
      hasEnded = input === undefined;
      outputs = inflate(input);
    }
  };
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

export function toResponse({ url, method }: Exchange, answer: Answer): globalThis.Response {
  const hasBody = method !== "HEAD" && !WITHOUT_BODY.includes(answer.status);
  const steps = hasBody ? decodersFor(answer.headers) : [];
  // These two are not true of a decoded body, and code that reads them would decode it a second time.
  const headers = steps.length === 0 ? answer.headers : answer.headers.filter(([name]) => !/^content-(encoding|length)$/.test(name));
  if (!hasBody) answer.close();
  const body = hasBody ? new Arriving(steps.reduce(decoding, answer.read), answer.close) : null;
  const response = new Response(body, { headers, statusText: reasons.of(answer.status) });
  return asReceived(response, { status: answer.status, url: url.replace(/#.*/, ""), type: "basic" }) as never;
}

/** WASI does not pass on the server's own words for a status. A converted server is given the usual ones. */
export const reasons: { of(status: number): string | undefined } = { of: () => undefined };

export function responseOfBlob({ url }: Exchange): globalThis.Response | undefined {
  const blob = blobsByUrl.get(url);
  return blob && (asReceived(new Response(blob), { status: 200, url, type: "basic" }) as never);
}
