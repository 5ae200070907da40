/** The two tools of `code`, as a client sees them. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { TestHost } from "@toolbay/sdk/testing";
import plugin from "../../../plugins/code/src/plugin.ts";

test("it asks to call every tool, and for nothing else", () => {
  const { requests, extra } = new TestHost(plugin).manifest;
  assert.deepEqual(requests, []);
  assert.deepEqual(JSON.parse(extra ?? ""), { requests: [{ calls: "*", reason: "To let scripts call the tools of other plugins." }] });
});

test("find_tools leaves out the plugin's own tools, and says when there are more", async () => {
  const own = new TestHost(plugin).manifest.offer.tools.map(({ name, description }) => [`a_${name}`, { description }]);
  const host = new TestHost(plugin, { tools: { ...Object.fromEntries(own), b: {}, c: {} } });
  assert.doesNotMatch((await host.call("find_tools", { limit: 2 })).text, /a_|There are more/);
  assert.match((await host.call("find_tools", { limit: 1 })).text, /^declare const tools: \{\n {2}b\(.*\n\};\n\n\/\/ There are more tools/);
});

test("find_tools says what to do when it finds nothing", async () => {
  const host = new TestHost(plugin);
  assert.match((await host.call("find_tools", { query: "weather" })).text, /^No tool matches/);
  assert.match((await host.call("find_tools")).text, /`calls` grant/);
});

// This test is the last, as the plugin serves nothing after it.
test("an instance that has run a script serves no other call", async () => {
  const host = new TestHost(plugin);
  assert.equal((await host.call("run_script", { script: "return 1" })).text, "1");
  assert.match((await host.call("run_script", { script: "return 2" })).text, /needs a new instance/);
  assert.match((await host.call("find_tools")).text, /needs a new instance/);
});
