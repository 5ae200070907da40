import assert from "node:assert/strict";
import { test } from "node:test";
import { TestHost } from "@toolbay/sdk/testing";
import plugin from "../src/plugin.ts";

test("greets by name", async () => {
  const result = await new TestHost(plugin).call("greet", { name: "Ada" });
  assert.equal(result.text, "Hello, Ada!");
});
