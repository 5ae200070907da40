// Installs servers from npm twice, as a process and converted, and compares what they answer and send. Each converted
// one is then called 2,000 times in fresh instances, and as often in a reused one.
//
//   node check.mjs TOOLBAY FOLDER install [NAME...]   needs npm's registry
//   node check.mjs TOOLBAY FOLDER compare [NAME...]   is for a network that has only loopback

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { Client } from "./client.mjs";
import * as SERVERS from "./servers.mjs";
import { startSites } from "./sites.mjs";

const [toolbay, folder, step, ...chosen] = process.argv.slice(2).map((word, index) => (index < 2 ? resolve(word) : word));
const SANDBOXES = ["process", "wasm"];
const CALLS = 2000;
/** For the fresh instances of a server that each of them starts anew, which is slow. */
const CALLS_THAT_START = 40;
const SECRET = "the-real-secret";
/** The second half of the calls may leave this much more resident than the first did. */
const MOST_GROWTH_MIB = 12;

/** What differs between any two runs. */
const VARYING = [
  [/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "UUID"],
  [/standin[0-9a-f]{32}/g, "STAND-IN"],
  [/\d{1,2}:\d\d:\d\d( [AP]M|\.\d+Z)?/g, "TIME"],
];

class Side {
  constructor(name, sandbox) {
    this.name = name;
    this.sandbox = sandbox;
    this.folder = join(folder, name, sandbox);
    this.settingsFile = join(this.folder, "plugins/toolbay.toml");
    this.options = { cwd: this.folder, env: { ...process.env, TOOLBAY_DIR: join(this.folder, "plugins"), SECRET } };
  }

  async run(...args) {
    return (await promisify(execFile)(toolbay, args, this.options)).stdout;
  }

  async install({ source, flags = [], unused, args = [] }) {
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(join(this.folder, "plugins"), { recursive: true });
    const sandbox = ["--sandbox", this.sandbox, ...(unused && this.sandbox === "wasm" ? ["--unused", unused] : [])];
    const said = await this.run("install", `npm:${source}`, "--name", this.name, ...sandbox, "--delete-state", ...flags, "--", ...args);
    cpSync(this.settingsFile, join(this.folder, "installed.toml"));
    return said;
  }

  /** @param more Lines for the plugin's table, in place of those that `install` has written. */
  async serve({ grant = [], files = {} }, sites, more = {}) {
    rmSync(join(this.folder, "files"), { recursive: true, force: true });
    for (const [path, contents] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, "files", path)), { recursive: true });
      writeFileSync(join(this.folder, "files", path), contents);
    }
    const installed = readFileSync(join(this.folder, "installed.toml"), "utf8").split("\n").filter((line) => !(line.split(" ")[0] in more));
    writeFileSync(this.settingsFile, [...installed, ...Object.entries(more).map((pair) => pair.join(" = ")), sites.settings].join("\n"));
    await this.run("grant", this.name, "--yes", ...grant);
    return Client.start(toolbay, ["serve"], this.options);
  }
}

/** A row is a tool's name or a method, and then its arguments or parameters. */
function send(client, [name, given = {}]) {
  if (name.includes("/")) return client.request(name, given);
  return client.request("tools/call", { name, arguments: given, _meta: { progressToken: "p" } });
}

function comparable(value, { varying = [] }) {
  return JSON.parse([...VARYING, ...varying].reduce((text, pair) => text.replace(...pair), JSON.stringify(value)));
}

async function transcript(side, server, sites) {
  const client = await side.serve(server, sites);
  const rows = [];
  for (const row of [["tools/list"], ["prompts/list"], ["resources/list"], ["resources/templates/list"], ...server.calls]) {
    sites.seen.length = client.notices.length = 0;
    const answer = await send(client, row);
    const sent = sites.seen.filter(({ path }) => !server.uncompared?.test(path));
    const requests = sent.map(({ headers, ...rest }) => ({ ...rest, secretIn: Object.entries(headers).filter(([, value]) => value.includes(SECRET)) }));
    const progress = client.notices.filter(({ method }) => method === "notifications/progress");
    rows.push(comparable({ row, answer, requests, progress }, server));
  }
  await client.stop();
  return rows;
}

/** Two servers that fail alike would also agree, so each row must do what the table says. */
function checkRow({ row: [name, , expected], answer, requests }, server) {
  const shown = JSON.stringify(answer);
  assert.ok(shown.includes(expected ?? '"result"'), `${name} does not answer ${expected}: ${shown.slice(0, 1000)}`);
  if (server.api && server.grant) assert.ok(requests.every(({ secretIn }) => secretIn.length > 0), `${name} sent no secret`);
}

function isFlat([before, after]) {
  return after.memory - before.memory <= MOST_GROWTH_MIB && after.descriptors <= before.descriptors + 1;
}

/** So few handles are allowed that a leak of one in a hundred calls would show. */
async function soak(side, server, sites, instances) {
  const client = await side.serve(server, sites, { instances: `"${instances}"`, handles: 24 });
  const row = server.calls.find(([name]) => name === server.repeated);
  const half = (server.startsAnew && instances === "fresh" ? CALLS_THAT_START : CALLS) / 2;
  let calls = 0;
  async function usageAfterHalf() {
    for (const end = calls + half; calls < end; calls++) {
      const { result, error } = await send(client, row);
      assert.ok(result && !result.isError, `call ${calls} in a ${instances} instance: ${JSON.stringify(result ?? error)}\n${client.log}`);
      sites.seen.length = client.notices.length = 0;
    }
    return client.usage();
  }
  const start = performance.now();
  let usages = [await usageAfterHalf(), await usageAfterHalf()];
  // A heap grows until its first collection, which may come this late. A leak would go on.
  if (!isFlat(usages)) usages = [usages[1], await usageAfterHalf()];
  const each = (performance.now() - start) / calls;
  await client.stop();
  assert.ok(isFlat(usages), `${instances}: ${JSON.stringify(usages)}`);
  return `${calls} ${instances}, ${each.toFixed(1)} ms, ${usages[0].memory} then ${usages[1].memory} MiB`;
}

async function compare(name, server) {
  const [native, converted] = SANDBOXES.map((sandbox) => new Side(name, sandbox));
  const sites = await startSites(join(folder, name), server.api ?? {});
  const expected = await transcript(native, server, sites);
  for (const row of expected) checkRow(row, server);
  for (const [index, row] of (await transcript(converted, server, sites)).entries()) assert.deepEqual(row, expected[index]);
  const soaked = [await soak(converted, server, sites, "fresh"), await soak(converted, server, sites, "reused")];
  return `${server.calls.length} calls agree; ${soaked.join("; ")}`;
}

async function install(name, server) {
  const [native, converted] = SANDBOXES.map((sandbox) => new Side(name, sandbox));
  await native.install(server);
  const said = await converted.install(server);
  assert.match(said, /It lists the same as under Node.js/);
  assert.equal(said.includes("starts it anew"), server.startsAnew === true, said);
  return `converted, ${(statSync(join(converted.folder, `plugins/${name}.wasm`)).size / 2 ** 20).toFixed(0)} MiB`;
}

for (const name of chosen.length > 0 ? chosen : Object.keys(SERVERS)) {
  try {
    console.log(`${name}: ${await { install, compare }[step](name, SERVERS[name])}`);
  } catch (error) {
    console.log(`${name} FAILED: ${error.message}`);
    process.exitCode = 1;
  }
}
// A server that has failed its check may still be running, and ends with its input.
process.exit();
