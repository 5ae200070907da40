// Builds the counter plugin and serves it, in a folder that has nothing of the user's.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

assert.ok(process.env.TOOLBAY, "Set TOOLBAY to the binary to check.");
const BINARY = resolve(process.env.TOOLBAY);
/** The toolchain is a large download, so this takes the one that tests/build-guests has installed. */
const TOOLCHAINS = resolve(process.env.TOOLBAY_TOOLCHAINS ?? join(import.meta.dirname, "../../target/test-home/cache/toolchains"));
const POLL_INTERVAL_MS = 20;

function loggedUrl(server) {
  return new Promise((resolve, reject) => {
    const log = [];
    const lines = createInterface({ input: server.stderr });
    lines.on("line", (line) => {
      log.push(line);
      const url = /listening on (\S+)/.exec(line)?.[1];
      if (url) resolve(url);
    });
    lines.on("close", () => reject(new Error(`Toolbay ended before it listened:\n${log.join("\n")}`)));
  });
}

export class Toolbay {
  #root = mkdtempSync(join(tmpdir(), "toolbay-apps-"));
  #env;
  #servers = [];

  constructor() {
    const home = join(this.#root, "home");
    const inherited = Object.entries(process.env).filter(([name]) => !/^(TOOLBAY|OTEL)_/.test(name));
    this.#env = { ...Object.fromEntries(inherited), TOOLBAY_HOME: home };
    for (const folder of [TOOLCHAINS, join(home, "cache")]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    symlinkSync(TOOLCHAINS, join(home, "cache/toolchains"));
  }

  #run(...args) {
    return promisify(execFile)(BINARY, args, { cwd: this.#root, env: this.#env });
  }

  /** Builds the plugin with this document as its view. */
  async build(view) {
    const project = join(this.#root, "counter");
    cpSync(join(import.meta.dirname, "counter"), project, { recursive: true });
    writeFileSync(join(project, "src/view.json"), JSON.stringify(view));
    const folder = join(this.#root, "built");
    mkdirSync(folder);
    // Beside other tests, compiling can take longer than the usual limit.
    writeFileSync(join(folder, "toolbay.toml"), '[server]\ncompile_timeout = "15m"\n');
    await this.#run("build", project, "--dir", folder);
  }

  /** Serves the plugin, with the grants in `allow`, to the pages of one origin. Returns the endpoint's URL. */
  async serve({ origin, allow }) {
    const folder = mkdtempSync(join(this.#root, "plugins-"));
    copyFileSync(join(this.#root, "built/counter.wasm"), join(folder, "counter.wasm"));
    const settings = `[server.http]\nallowed_origins = ["${origin}"]\n\n[plugin.counter]\nallow = ${JSON.stringify(allow)}\n`;
    writeFileSync(join(folder, "toolbay.toml"), settings);

    const child = spawn(BINARY, ["serve", "--dir", folder, "--http", "0"], { env: this.#env, stdio: ["ignore", "ignore", "pipe"] });
    this.#servers.push({ child, closed: once(child, "close") });
    const url = await loggedUrl(child);
    // The server listens before its plugins have loaded.
    while (!(await fetch(new URL("/readyz", url))).ok) await setTimeout(POLL_INTERVAL_MS);
    return url;
  }

  async remove() {
    for (const { child, closed } of this.#servers) {
      child.kill();
      await closed;
    }
    rmSync(this.#root, { recursive: true, maxRetries: 3 });
  }
}
