// The system's Chromium, with everything turned off that would make it use the network by itself.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** How long anything may take before a test fails. No test measures speed by it. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 120_000);

export function launchChromium() {
  const candidates = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const executablePath = candidates.find((candidate) => fs.existsSync(candidate));
  assert.ok(executablePath, "chromium is not on the path; tests/run installs it");
  return chromium.launch({ executablePath, args: FLAGS, timeout: PATIENCE_MS });
}
