// The pages that Chromium is shown.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { build } from "esbuild";

/** Joins pages/NAME.html, pages/NAME.mjs and the packages that it imports into one document. */
export async function bundlePage(name) {
  const stem = join(import.meta.dirname, "pages", name);
  const { outputFiles } = await build({ entryPoints: [`${stem}.mjs`], bundle: true, format: "esm", write: false });
  return `${readFileSync(`${stem}.html`, "utf8")}<script type="module">${outputFiles[0].text}</script>\n`;
}

/** Serves one document on loopback. */
export async function servePage(html) {
  const server = createServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(html));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
