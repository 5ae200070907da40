import { Failure } from "@toolbay/sdk";

const MAX_MIB = 4;
const HTML = /^(text\/html|application\/xhtml\+xml)$/;
const TEXT = /^text\/|^application\/(.+\+)?(json|xml|javascript|yaml|toml|x-ndjson)$/;
const UNPACKED_BY_FETCH = /^(identity|gzip|deflate|br)$/i;

const HEADERS = {
  accept: "text/markdown, text/html;q=0.9, text/*;q=0.8, application/json;q=0.8, */*;q=0.1",
  "user-agent": "toolbay-web/1.0",
};

export interface Download {
  /** Where the redirects ended. */
  url: string;
  text: string;
  isHtml: boolean;
}

async function readBody(response: Response): Promise<Uint8Array> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  const reader = response.body?.getReader();
  let length = 0;
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    length += read.value.length;
    if (length > MAX_MIB * 2 ** 20) {
      await reader?.cancel();
      throw new Failure(`${response.url} is larger than the ${MAX_MIB} MiB that fetch_page reads`);
    }
    chunks.push(read.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

/** Fetches a text document, following redirects. The host checks each one against the grants. */
export async function download(wanted: string): Promise<Download> {
  const response = await fetch(wanted, { headers: HEADERS }).catch((error: Error) => {
    throw new Failure(`Could not fetch ${wanted}: ${error.message}`);
  });
  const { url, status } = response;
  const contentType = response.headers.get("content-type") ?? "text/plain";
  const type = contentType.replace(/;.*/, "").trim().toLowerCase();
  const isHtml = HTML.test(type);
  const packing = response.headers.get("content-encoding") ?? "identity";
  const isUnpacked = UNPACKED_BY_FETCH.test(packing);
  if (response.ok && isUnpacked && (isHtml || TEXT.test(type))) {
    const charset = /;\s*charset="?([^";\s]+)/i.exec(contentType)?.[1];
    return { url, isHtml, text: new TextDecoder(charset).decode(await readBody(response)) };
  }
  await response.body?.cancel();
  if (!response.ok) throw new Failure(`${url} answered with status ${status}`);
  if (!isUnpacked) throw new Failure(`${url} came compressed with ${packing}, which was not asked for`);
  throw new Failure(`${url} is ${type}; fetch_page reads only HTML, text, JSON and XML`);
}
