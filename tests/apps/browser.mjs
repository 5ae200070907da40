// Chromium, and the pages that it shows.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import process from "node:process";
import { build } from "esbuild";
import { chromium } from "playwright-core";

/** Ends a wait that would never end. It is far above what a loaded machine needs. */
export const DEADLINE_MS = 120_000;

const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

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

export function launchChromium() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = candidates.find(existsSync);
  assert.ok(executablePath, "There is no `chromium` on the path. On Debian, install the package of that name.");
  return chromium.launch({ executablePath, args: CHROMIUM_FLAGS, timeout: DEADLINE_MS });
}
