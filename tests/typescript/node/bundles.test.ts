import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { type Built, build, dependency } from "./project.ts";

const SNIFFER = dependency(
  "sniffer",
  `const has = require("./has.js");
  let fs;
  try { fs = require("fs"); } catch {}
  module.exports = () => [has.buffer ? Buffer.from("a").length : "no Buffer", has.process, Boolean(fs), require("./build.js")];`,
  {
    "has.js": 'exports.buffer = typeof Buffer !== "undefined"; exports.process = typeof process;',
    "build.js": 'module.exports = "for Node";',
    "browser.js": 'module.exports = "for browsers";',
    "package.json": JSON.stringify({ name: "sniffer", browser: { "./build.js": "./browser.js" } }),
  },
);
const AS_A_WORKER = ["no Buffer", "undefined", false, "for browsers"];

function ofLayer({ files, said }: Built): string[] {
  assert.ok(files, said);
  return files.filter((file) => /src\/node\/|jco-std|unenv/.test(file));
}

test("a project that uses nothing of Node's gets none of the layer, and its packages find a web worker", () => {
  const built = build({ "run.js": 'import sniff from "sniffer"; export default () => process.env.NAME ?? sniff();', ...SNIFFER });
  assert.deepEqual([built.answer, ofLayer(built), built.extra], [AS_A_WORKER, [], undefined]);
  assert.deepEqual(ofLayer(build({ "run.js": "export default () => process.env.NAME;" }, { platform: "node" })), []);
});

test("a project of the first release keeps the web's APIs", () => {
  const names = `ReadableStream ReadableStreamBYOBReader WritableStream TransformStream CountQueuingStrategy CompressionStream Blob File FormData
    Event EventTarget CustomEvent AbortController DOMException URL URLSearchParams Request Response Headers SubtleCrypto CryptoKey
    Performance WorkerLocation TextEncoder structuredClone atob queueMicrotask setInterval addEventListener self console`;
  const { answer, said } = build({
    "run.js": `const lacking = ${JSON.stringify(names.split(/\s+/))}.filter((name) => !globalThis[name]);
      const decode = (label, ...bytes) => new TextDecoder(label).decode(Uint8Array.from(bytes));
      export default () => [lacking, decode("latin1", 0x80), decode("gbk", 0xd6, 0xd0), decode("utf-16le", 0xe9, 0), /(b)/.test("abc") && RegExp.$1];`,
  });
  assert.deepEqual(answer, [[], "€", "中", "é", "b"], said);
});

test("a global is lent to the code that needs it, and packages that look for it still find none", () => {
  const { answer, said } = build({
    "run.js": `import sniff from "sniffer"; import needy from "needy";
      export default () => new Promise((resolve) => setImmediate(resolve, [Buffer.from("é").toString("hex"), needy(), sniff()]));`,
    ...SNIFFER,
    ...dependency("needy", "module.exports = () => process.platform;"),
  });
  assert.deepEqual(answer, ["c3a9", "linux", AS_A_WORKER], said);
});

test("a project keeps its own polyfills", () => {
  const { answer, said } = build({
    "run.js": 'import events from "events"; globalThis.Buffer = { from: () => "mine" }; export default () => [Buffer.from(), events];',
    ...dependency("events", 'module.exports = "from npm";'),
  });
  assert.deepEqual(answer, ["mine", "from npm"], said);
});

test("once a Node module is imported packages find Node, and the platform chooses their builds", () => {
  const files = { "run.js": 'import "node:os"; export { default } from "sniffer";', ...SNIFFER };
  assert.deepEqual(build(files).answer, [1, "object", true, "for Node"]);
  assert.deepEqual(build(files, { platform: "browser" }).answer, [1, "object", true, "for browsers"]);
});

test("a traceback names the lines of the project and of its packages", () => {
  const built = build({
    "run.js": 'import fail from "failing";\n\n// A comment that the bundle does not keep.\nexport default function run() {\n\n  fail();\n}',
    ...dependency("failing", 'module.exports = function fail() {\n  throw new Error("failed");\n};'),
  });
  assert.equal(built.answer, "failed");
  assert.match(built.said, /\(node_modules\/failing\/index.js:2\)\n.*\(run.js:6\)/);
});

test("/tmp is asked for only where temporary files may be made", () => {
  const extra = (code: string): unknown => build({ "run.js": `import fs from "fs"; import os from "os"; export default () => ${code};` }).extra;
  assert.equal(extra("fs.existsSync(os.tmpdir())"), '{"tmp":true}');
  assert.equal(extra('fs.existsSync("/data") || os.EOL'), undefined);
});

test("the top level gets no randomness, files or timers to freeze", () => {
  const { answer, said } = build({
    "run.js": `import { randomBytes, randomUUID } from "crypto"; import { readFileSync } from "fs";
      const failures = [() => randomBytes(1), randomUUID, () => readFileSync("/a")].map((work) => { try { work(); } catch (error) { return error.message; } });
      setInterval(() => undefined, 1).unref();
      setTimeout(() => undefined, 1);
      export default () => failures.map((message) => message.includes("only inside a handler"));`,
  });
  assert.deepEqual(answer, [true, true, true]);
  assert.equal(said.match(/never fires/g)?.length, 1);
});

test("an AsyncLocalStorage follows await", () => {
  const { answer, said } = build({
    "run.js": `import { AsyncLocalStorage } from "node:async_hooks";
      const storage = new AsyncLocalStorage();
      const later = async (delay) => { await new Promise((resolve) => setTimeout(resolve, delay)); return storage.getStore(); };
      export default () => Promise.all([storage.run("a", later, 3), storage.run("b", later, 1), later(2)]);`,
  });
  assert.deepEqual(answer, ["a", "b", null], said);
});

test("every module of the layer is one of Node's, loads by require and by import, and has a value for each member", () => {
  const files = readdirSync(new URL("../../../plugins/sdk/typescript/src/node/modules", import.meta.url), { recursive: true, encoding: "utf8" });
  const names = files.filter((file) => file.endsWith(".ts")).map((file) => file.slice(0, -3).replace("\\", "/"));
  const { answer, said } = build({
    "run.js": `import { createRequire } from "module";
      const require = createRequire(import.meta.url);
      ${names.map((name, index) => `import m${index} from "node:${name}";`).join("\n")}
      const modules = [${names.map((name, index) => `["${name}", m${index}, require("${name}")]`).join()}];
      const lacking = ([name, module]) => Object.keys(module).filter((member) => module[member] === undefined).map((member) => name + "." + member);
      export default () => [modules.every(([, imported, required]) => imported === required), modules.flatMap(lacking).filter((name) => !name.includes("._"))];`,
  });
  assert.deepEqual(answer, [true, ["process.exitCode"]], said);
});
