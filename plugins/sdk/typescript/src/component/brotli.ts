/** Brotli, which the engine lacks. The build adds this module to a plugin that uses `fetch` or `zlib`. */

import { joined } from "../web/bytes.ts";
import { decoders } from "./response.ts";

export function unbrotli(chunks: Uint8Array[]): Uint8Array {
  // The decoder unpacks its dictionary as it loads. Done during the build, that would add 3 MB to the component.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { decompress }: typeof import("brotli/decompress.js") = require("brotli/decompress.js");
  try {
    // The output grows from the size that is given.
    return decompress(joined(chunks), 0);
  } catch (cause) {
    throw Object.assign(new TypeError("the data is not valid Brotli", { cause }), { code: "ERR__ERROR_FORMAT" });
  }
}

// The decoder takes only a whole body.
decoders.set("br", (first, rest) => {
  const chunks = [first];
  return async () => {
    if (chunks.length === 0) return undefined;
    for (let chunk = await rest(); chunk; chunk = await rest()) chunks.push(chunk);
    return unbrotli(chunks.splice(0));
  };
});
