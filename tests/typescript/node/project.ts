/** Bundles small projects with the SDK's own script, and runs a bundle in Node.js with no host. */

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Built {
  /** All that the build printed. */
  said: string;
  /** The rest is there if the project could be bundled. */
  files?: string[];
  answer?: unknown;
  extra?: string;
}

const RUNNER = fileURLToPath(new URL("run.mjs", import.meta.url));

const ENTRY = `
  import { Plugin } from "@toolbay/sdk";
  import run from "./run.js";
  const plugin = new Plugin({});
  plugin.tool("run", { description: "Runs." }, async () => JSON.stringify((await run()) ?? null));
  export default plugin;`;

/**
 * @param files By their paths. The default export of `run.js` is called in a tool, and gives `answer`.
 * @param toolbay The member of package.json.
 */
export function build(files: Record<string, string>, toolbay?: object): Built {
  const folder = mkdtempSync(join(tmpdir(), "toolbay-node-"));
  try {
    const all = { "package.json": JSON.stringify({ name: "test", type: "module", main: "plugin.js", toolbay }), "plugin.js": ENTRY, ...files };
    for (const [path, text] of Object.entries(all)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    const { stdout, stderr } = spawnSync(process.execPath, ["--experimental-vm-modules", "--no-warnings", RUNNER], { cwd: folder, encoding: "utf8" });
    return { said: stderr, ...JSON.parse(stdout || "{}") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The files of a CommonJS package. */
export function dependency(name: string, code: string, more: Record<string, string> = {}): Record<string, string> {
  const files = { "package.json": JSON.stringify({ name }), "index.js": code, ...more };
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`node_modules/${name}/${path}`, text]));
}
