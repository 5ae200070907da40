import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { installToolchain } from "../../../plugins/sdk/typescript/build/install.mjs";
import { SDK, TOOLCHAIN } from "../../../plugins/sdk/typescript/build/project.mjs";

/** Installs into an empty cache, with an npm that gives all of a whole toolchain but `lost`, and succeeds. */
function installWithout(lost: string) {
  // Hard links need the same file system.
  const folder = mkdtempSync(join(dirname(TOOLCHAIN), "test-"));
  try {
    const cache = join(folder, "cache");
    mkdirSync(cache);
    writeFileSync(join(folder, "npm"), `#!/bin/sh\ncp -al "$WHOLE/node_modules" . && rm -rf node_modules/${lost}\n`, { mode: 0o755 });
    const code = `(await import("${pathToFileURL(join(SDK, "build/install.mjs"))}")).installToolchain()`;
    const env = { ...process.env, PATH: folder + delimiter + process.env.PATH, TOOLBAY_TOOLCHAINS: cache, WHOLE: TOOLCHAIN };
    const { status, stderr } = spawnSync(process.execPath, ["--input-type=module", "--eval", `await ${code}`], { env, encoding: "utf8" });
    return { status, stderr, kept: readdirSync(cache).length };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

test("a toolchain is kept only if its native program is there", async () => {
  await installToolchain();
  const broken = installWithout("@esbuild");
  assert.deepEqual([broken.status, broken.kept], [1, 0]);
  assert.match(broken.stderr, /the toolchain that npm installed does not work, so it was not kept/);
  const whole = installWithout("nothing");
  assert.deepEqual([whole.status, whole.kept], [0, 1], whole.stderr);
});

test("a Node.js that the toolchain does not support is refused", () => {
  const versions = { "18.20.8": false, "20.18.3": false, "20.19.0": true, "21.7.3": false, "22.11.0": false, "22.12.0": true, "24.0.0": true };
  for (const [version, isTaken] of Object.entries(versions)) {
    const pretend = `data:text/javascript,Object.defineProperty(process.versions, "node", { value: "${version}" })`;
    // The folder holds no project, so a build that passes the check ends there.
    const { stderr } = spawnSync(process.execPath, ["--import", pretend, join(SDK, "build.mjs"), "--restore"], { cwd: import.meta.dirname, encoding: "utf8" });
    assert.match(stderr, isTaken ? /package.json cannot be read/ : /Node.js 22.12 or newer is needed/, version);
  }
});
