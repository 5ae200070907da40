import assert from "node:assert/strict";
import { test } from "node:test";
import { build, dependency } from "./project.ts";

const USING_LIBRARY = 'import "node:path"; import library from "library"; export default library;';

function refusals(said: string): string[] {
  return [...said.matchAll(/(\S+) uses (.*), which cannot work/g)].map(([, place, name]) => `${place} ${name}`).sort();
}

test("the project's own code is refused by name and line, however it reaches what is lacking", () => {
  const { said, files } = build({
    "run.js": `import { execSync } from "child_process";
      import * as net from "node:net";
      import fs, { promises } from "node:fs";
      import http from "http";
      import "./old.cjs";
      export default async () => {
        execSync("ls");
        net.connect(80);
        http.createServer().listen(80);
        const { watchFile: look } = fs;
        look("a");
        promises.watch("a");
        new (await import("node:worker_threads")).Worker("a");
        process.chdir("/");
        return new Intl.NumberFormat();
      };`,
    "old.cjs": `try { require("dgram"); } catch {}
      const crypto = require("crypto"), alias = crypto;
      exports.make = () => alias["generateKeyPairSync"]("rsa");
      require("./build/Release/fast.node");`,
  });
  assert.equal(files, undefined);
  assert.deepEqual(refusals(said), [
    "old.cjs:1 dgram",
    "old.cjs:3 crypto.generateKeyPairSync",
    "old.cjs:4 a native addon",
    "run.js:1 child_process",
    "run.js:11 fs.watchFile",
    "run.js:12 fs/promises.watch",
    "run.js:13 worker_threads.Worker",
    "run.js:14 process.chdir",
    "run.js:15 Intl",
    "run.js:8 net.connect",
    "run.js:9 http.createServer",
  ]);
  assert.match(said, /child_process, which cannot work: a plugin cannot start a process/);
  assert.doesNotMatch(said, /package\.json/);
});

test("a package is taken if it reaches only what works, tests for the rest, or catches the import's failure", () => {
  const { said, answer } = build({
    "run.js": USING_LIBRARY,
    ...dependency(
      "library",
      `const net = require("net"), zlib = require("zlib"), neverRead = require("child_process");
      let cluster, fast;
      try { cluster = require("cluster"); cluster.fork(); } catch (error) { cluster = error.code; }
      try { fast = require("./fast.node"); } catch { fast = "slow"; }
      function other(net) { return net.listen(); }
      module.exports = () => [
        net.isIP("::1"), {} instanceof net.Socket, cluster, fast, other({ listen: () => "mine" }), process.browser,
        typeof zlib.createZstdCompress === "function" ? zlib.createZstdCompress() : "no zstd",
      ];`,
    ),
  });
  assert.deepEqual(answer, [6, false, "MODULE_NOT_FOUND", "slow", "mine", null, "no zstd"], said);
});

test("a package that reaches what is lacking is refused, and builds with the very words that the error gives", () => {
  const files = {
    "run.js": USING_LIBRARY,
    ...dependency(
      "library",
      `const __importDefault = (module) => ({ default: module });
      const child = __importDefault(require("child_process"));
      const watch = require("util").promisify(require("fs").watch);
      class Connection extends require("net").Socket {}
      exports.rarely = () => [watch, Connection, require("bindings")("fast")];
      module.exports = () => { try { child.default.spawn("ls"); } catch (error) { return error.message; } };`,
    ),
  };
  const { said } = build(files, { unused: { other: ["tls"] } });
  const names = ["3 fs.watch", "4 net.Socket", "5 a native addon", "6 child_process.spawn"];
  assert.deepEqual(refusals(said), names.map((name) => `node_modules/library/index.js:${name}`));
  const advised = JSON.parse(/"toolbay": (.*)/.exec(said)?.[1] ?? "");
  assert.deepEqual(advised.unused.other, ["tls"]);
  assert.match(String(build(files, advised).answer), /^child_process.spawn cannot work in a plugin/);
});

test("a package that is listed as unused is left out whole, and a source map does not hide whose code is whose", () => {
  const map = { version: 3, sources: ["../../elsewhere.ts"], names: [], mappings: "AAAA" };
  const files = {
    "run.js": USING_LIBRARY,
    ...dependency("library", 'const heavy = require("heavy"); module.exports = () => "light"; exports.dial = () => heavy.dial();'),
    ...dependency("heavy", 'exports.dial = () => require("tls").connect(443);\n//# sourceMappingURL=index.map', { "index.map": JSON.stringify(map) }),
  };
  assert.match(build(files).said, /"unused":\{"heavy":\["tls"\]\}/);
  assert.equal(build(files, { unused: { library: ["heavy"] } }).answer, "light");
});

test("a wrong setting is named", () => {
  const files = { "run.js": "export default () => 1;" };
  assert.match(build(files, { platform: "deno" }).said, /toolbay.platform in package.json must be "node" or "browser", not "deno"/);
  assert.match(build(files, { unused: { library: "tls" } }).said, /toolbay.unused in package.json must give a list/);
});
