// Makes a component of an MCP server from npm, for `toolbay install --sandbox wasm`:
//
//   node convert.mjs --prepare  installs the toolchain
//   node convert.mjs            answers two lines of JSON on its standard input, each with one
//
// The first line is a job, and its answer is what the server lists. The second is the manifest that the host has made
// of that, and is answered once the component is written. An answer is `{ done }` or `{ failed }`.

import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { startServer } from "./build/convert/start.mjs";
import { linkedEngine } from "./build/engine/linked.mjs";
import { toComponent } from "./build/engine/snapshot.mjs";
import { checkNode, installToolchain } from "./build/install.mjs";
import { BuildError } from "./build/progress.mjs";

/** @param {object} answer */
function say(answer) {
  process.stdout.write(`${JSON.stringify(answer, (_, value) => (typeof value === "string" ? value.toWellFormed() : value))}\n`);
}

async function convert() {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  /** @type {import("./build/convert/start.mjs").Job} */
  const job = await next();
  const { instance, started } = await startServer(await linkedEngine(), job);
  say({ done: started });
  instance.ask("manifest", await next());
  writeFileSync(job.out, await toComponent(instance));
  say({ done: null });
}

async function prepare() {
  checkNode();
  await installToolchain();
  await linkedEngine();
}

const isPreparing = process.argv[2] === "--prepare";
try {
  await (isPreparing ? prepare() : convert());
} catch (error) {
  const why = error instanceof BuildError ? error.message : String(/** @type {Error} */ (error).stack);
  if (isPreparing) console.error(`error: ${why}`);
  else say({ failed: why });
  process.exitCode = 1;
}
