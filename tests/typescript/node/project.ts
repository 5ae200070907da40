/** Builds small projects with the SDK's own script, and calls them through the host. */

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Built {
  /** All that the build printed, and the call if there has been one. */
  said: string;
  /** The rest is there if the project could be built. */
  files?: string[];
  /** The host compiles the plugin and calls it when this is first read. */
  answer?: unknown;
  extra?: string;
}

const RUNNER = fileURLToPath(new URL("run.mjs", import.meta.url));
const HOST = fileURLToPath(new URL("../../../target/release/toolbay", import.meta.url));

const ENTRY = `
  import { Plugin } from "@toolbay/sdk";
  import run from "./run.js";
  const plugin = new Plugin({});
  plugin.tool("run", { description: "Runs." }, async () => JSON.stringify((await run()) ?? null));
  export default plugin;`;

const projects = mkdtempSync(join(tmpdir(), "toolbay-node-"));
process.on("exit", () => rmSync(projects, { recursive: true }));

function call(folder: string, built: Built): unknown {
  const env = { ...process.env, TOOLBAY_HOME: join(folder, "home"), TOOLBAY_DIR: join(folder, "plugins") };
  const { status, stdout, stderr, error } = spawnSync(HOST, ["call", "run"], { env, encoding: "utf8" });
  if (error) throw error;
  built.said += stderr;
  return status === 0 ? JSON.parse(stdout) : stdout.trim();
}

/**
 * @param files By their paths. The default export of `run.js` is called in a tool, and gives `answer`.
 * @param toolbay The member of package.json.
 */
export function build(files: Record<string, string>, toolbay?: object): Built {
  const folder = mkdtempSync(join(projects, "project-"));
  const all = { "package.json": JSON.stringify({ name: "test", type: "module", main: "plugin.js", toolbay }), "plugin.js": ENTRY, "plugins/.keep": "", ...files };
  for (const [path, text] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const { stdout, stderr } = spawnSync(process.execPath, [RUNNER, "plugins/test.wasm"], { cwd: folder, encoding: "utf8" });
  const built: Built = { said: stderr, ...JSON.parse(stdout || "{}") };
  let answer: unknown;
  return stdout ? Object.defineProperty(built, "answer", { get: () => (answer ??= call(folder, built)) }) : built;
}

/** The files of a CommonJS package. */
export function dependency(name: string, code: string, more: Record<string, string> = {}): Record<string, string> {
  const files = { "package.json": JSON.stringify({ name }), "index.js": code, ...more };
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`node_modules/${name}/${path}`, text]));
}
