// A plugin folder with a home of its own, and the commands that run on it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";

function required(variable, meaning) {
  assert.ok(process.env[variable], `Set ${variable} to ${meaning}.`);
  return path.resolve(process.env[variable]);
}

const TOOLBAY = required("TOOLBAY", "the toolbay program");
const GUESTS = required("GUESTS", "the folder of built test components, such as target/guests");

export function guestPath(name) {
  return path.join(GUESTS, `${name}.wasm`);
}

export function guest(name) {
  return fs.readFileSync(guestPath(name));
}

/** A component with some of its bytes replaced by as many others, which makes it another version. */
export function patched(wasm, from, to) {
  assert.equal(from.length, to.length);
  assert.ok(wasm.includes(from), `"${from}" is not in the component`);
  return Buffer.from(wasm.toString("latin1").replaceAll(from, to), "latin1");
}

export class Bay {
  root = fs.mkdtempSync(path.join(os.tmpdir(), "bay-"));
  #running = new Set();

  /** Its compile cache is the one that all tests share. */
  constructor() {
    const cache = path.join(GUESTS, "../test-home/cache");
    for (const folder of [cache, this.path("home"), this.path("plugins")]) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    }
    fs.symlinkSync(cache, this.path("home/cache"));
  }

  path(relative) {
    return path.join(this.root, relative);
  }

  /** Writes a file in one step, so that the host never reads half of it. */
  write(relative, content) {
    fs.mkdirSync(path.dirname(this.path(relative)), { recursive: true });
    fs.writeFileSync(this.path("draft"), content, { mode: 0o600 });
    fs.renameSync(this.path("draft"), this.path(relative));
  }

  put(name, wasm) {
    this.write(`plugins/${name}.wasm`, wasm);
  }

  get settings() {
    return fs.readFileSync(this.path("plugins/toolbay.toml"), "utf8");
  }

  set settings(text) {
    this.write("plugins/toolbay.toml", `${text}\n`);
  }

  /** Starts a command with none of the user's Toolbay settings. */
  start(...args) {
    const inherited = Object.entries(process.env).filter(([name]) => !/^(TOOLBAY|OTEL)_/.test(name));
    const env = {
      ...Object.fromEntries(inherited),
      TOOLBAY_HOME: this.path("home"),
      TOOLBAY_DIR: this.path("plugins"),
    };
    const child = spawn(TOOLBAY, args, { cwd: this.root, env });
    const printed = { out: "", err: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (printed.out += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (printed.err += text));
    const finished = once(child, "close").then(([code]) => ({ code, ...printed }));
    function stop() {
      child.kill("SIGKILL");
      return finished;
    }
    this.#running.add(stop);
    return { child, finished, stop };
  }

  /** Runs a command that must succeed, and gives what it printed. */
  async run(...args) {
    const { child, finished } = this.start(...args);
    child.stdin.end();
    const { code, out, err } = await finished;
    assert.equal(code, 0, `toolbay ${args.join(" ")} failed:\n${out}${err}`);
    return out;
  }

  /** A call from outside the console, which may fail. */
  call(tool, args = {}) {
    const { child, finished } = this.start("call", tool, typeof args === "string" ? args : JSON.stringify(args));
    child.stdin.end();
    return finished;
  }

  async startConsole(...flags) {
    const { child, finished, stop } = this.start("console", "--no-open", ...flags);
    const firstLine = once(createInterface({ input: child.stdout }), "line");
    const started = await Promise.race([firstLine, finished]);
    assert.ok(Array.isArray(started), `the console did not start:\n${started.err}`);
    return { url: started[0], stop };
  }

  async remove() {
    await Promise.all(Array.from(this.#running, (stop) => stop()));
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}
