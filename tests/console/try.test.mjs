// Forms that are made from schemas, and the results of their calls.

import assert from "node:assert/strict";
import { suite, test } from "node:test";
import { follow, hasFocus, newBay, nextPoll, openConsole, press, sees, SIDE_BY_SIDE } from "./harness.mjs";
import { installMcp } from "./servers.mjs";

const resultOf = (page) => page.getByRole("region", { name: "Result" });
const fieldOf = (scope, name) => scope.getByLabel(new RegExp(`^${name} `)).first();

suite("trying a tool", SIDE_BY_SIDE, () => {
  test("a form sends each kind of value, and leaves out what was not touched", async (t) => {
    const properties = {
      title: { type: "string", description: "What to call it." },
      count: { type: "integer", default: 3 },
      ratio: { type: ["number", "null"] },
      urgent: { type: "boolean" },
      size: { anyOf: [{ $ref: "#/$defs/size" }, { type: "null" }] },
      tags: { type: "array", items: { type: "string" } },
      place: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
      extra: {},
      key: { type: "string", format: "password" },
    };
    const schema = { type: "object", properties, required: ["title"], $defs: { size: { enum: ["small", "large"] } } };
    const bay = newBay(t);
    const { calls } = await installMcp(t, bay, "orders", [{ name: "order", schema }]);
    const { page } = await openConsole(t, bay, "plugins/orders/tools");
    await follow(page, "Try order");
    await fieldOf(page, "title").fill("Tea");
    await nextPoll(page);
    assert.ok(await hasFocus(fieldOf(page, "title")));
    await page.keyboard.press("Enter");
    await sees(resultOf(page), "call 1");

    await fieldOf(page, "count").fill("many");
    await press(page, "Run");
    await sees(page, "Enter a whole number");
    assert.ok(await hasFocus(fieldOf(page, "count")));
    await fieldOf(page, "count").fill("0");
    await fieldOf(page, "ratio").fill("0.5");
    await fieldOf(page, "urgent").selectOption("false");
    await fieldOf(page, "size").selectOption("large");
    await press(page, "Add item to tags");
    await page.keyboard.type("hot");
    await fieldOf(page, "city").fill("Oslo");
    await fieldOf(page, "extra").fill('[1, {"a": null}]');
    await fieldOf(page, "key").fill("sesame");
    await press(page, "Run");
    await sees(resultOf(page), "call 2");
    assert.equal(await fieldOf(page, "key").inputValue(), "");

    await press(page, "JSON");
    assert.equal(JSON.parse(await fieldOf(page, "arguments").inputValue()).size, "large");
    await fieldOf(page, "arguments").fill('{"title": ');
    await press(page, "Run");
    await sees(page, "This is not JSON.");
    await fieldOf(page, "arguments").fill('{"title": 7}');
    await press(page, "Run");
    await sees(resultOf(page), /^(Error|Failed)$/);
    await fieldOf(page, "arguments").fill('{"title": "Raw"}');
    await press(page, "Run");
    await sees(resultOf(page), "call 3");

    const filled = { count: 0, ratio: 0.5, urgent: false, size: "large", tags: ["hot"], place: { city: "Oslo" } };
    assert.deepEqual(calls, [
      { title: "Tea" },
      { title: "Tea", ...filled, extra: [1, { a: null }], key: "sesame" },
      { title: "Raw" },
    ]);
  });

  test("a large integer keeps its digits, and a recursive schema has an end", async (t) => {
    const bay = newBay(t, { values: "values-rust" });
    const { page } = await openConsole(t, bay, "try/values/integer");
    await fieldOf(page, "value").fill("9223372036854775807");
    await press(page, "Run");
    await sees(resultOf(page), '"value": 9223372036854775807');

    await page.getByRole("combobox", { name: "Tool" }).selectOption("entry");
    await fieldOf(page, "name").fill("root");
    await press(page, "Run");
    await sees(resultOf(page), '"name": "root"');
  });

  test("odd schemas still make a form that can be sent", async (t) => {
    const properties = JSON.parse(`{
    "anything": true, "never": false, "self": {"$ref": "#"}, "either": {"type": ["string", "integer"]},
    "pair": {"type": "array", "prefixItems": [{"type": "string"}]}, "anchored": {"$ref": "#named"},
    "joined": {"allOf": [{"properties": {"left": {"type": "string"}}}, {"properties": {"right": {"type": "string"}}}]},
    "__proto__": {"type": "string"}, "": {"const": 1}
  }`);
    const schema = { type: "object", properties, $defs: { named: { $anchor: "named", type: "string" } } };
    const bay = newBay(t);
    const { calls } = await installMcp(t, bay, "odd", [{ name: "odd", schema }]);
    const { page } = await openConsole(t, bay, "try");
    // The form has each field twice: first within `self`, and then at the top.
    await page
      .getByLabel(/^__proto__ /)
      .last()
      .fill("plain");
    await page
      .getByLabel(/^right /)
      .last()
      .fill("yes");
    await press(page, "Run");
    await sees(resultOf(page), "call 1");
    assert.deepEqual(calls, [JSON.parse('{"__proto__": "plain", "joined": {"right": "yes"}}')]);
  });

  test("images, sounds, resources and errors are shown, and the calls are in the history", async (t) => {
    const bay = newBay(t, { conformance: "conformance" });
    const { page } = await openConsole(t, bay, "try/conformance/test_multiple_content_types");
    const result = resultOf(page);
    await press(page, "Run");
    await sees(result, "test://mixed-content-resource");
    const image = result.getByRole("img", { name: "The image that the tool returned" });
    assert.match(await image.getAttribute("src"), /^data:image\/png;base64,/);
    assert.equal(await image.evaluate((element) => element.decode().then(() => element.naturalWidth)), 1);

    await page.getByRole("combobox", { name: "Tool" }).selectOption("test_audio_content");
    await press(page, "Run");
    await sees(result, "Audio, from the plugin");
    await page.getByRole("combobox", { name: "Tool" }).selectOption("test_error_handling");
    await press(page, "Run");
    await sees(result, /^Error$/);
    await sees(result, "intentionally returns an error");

    await follow(result, "Activity");
    await sees(page.getByRole("region", { name: "Records" }), "test_error_handling");
  });
});
