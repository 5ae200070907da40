// Words from plugins and callers stay text, and fit a narrow window.

import assert from "node:assert/strict";
import { suite, test } from "node:test";
import { newBay, openConsole, press, sees, SIDE_BY_SIDE } from "./harness.mjs";
import { installMcp } from "./servers.mjs";

const MARKUP = '<img id="planted" src="planted.png" onerror="alert(1)"><a href="https://example.com/">click</a>';
const HOSTILE = `${MARKUP} \u202egnp.exe\u{e0041} ${"W".repeat(150)}`;
const NARROW = { viewport: { width: 380, height: 760 } };

/** The host spells some hidden characters out itself, in JSON's way. */
async function assertHarmless(page, scope) {
  await sees(scope, /<img id=\\?"planted/);
  await sees(scope, /\\u\{?202e\}?gnp\.exe/);
  assert.equal(await page.locator("#planted, a[href]:not([href^='#/'])").count(), 0);
  assert.doesNotMatch(await page.content(), /[\u202e\u{e0041}]/u);
  await assertFits(page);
}

async function assertFits(page) {
  const tooWide = await page.evaluate(() => {
    const boxes = document.querySelectorAll("html, dialog, dialog .body, pre, .log, .quotation");
    return [...boxes]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => `${box.tagName}.${box.className}`);
  });
  assert.deepEqual(tooWide, [], `at ${page.url()}`);
}

suite("hostile text", SIDE_BY_SIDE, () => {
  test("a plugin's descriptions and results stay text", async (t) => {
    const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>').toString("base64");
    const content = [
      { type: "text", text: HOSTILE },
      { type: "image", mimeType: "image/svg+xml", data: svg },
      { type: "resource_link", uri: "https://example.com/lure", name: HOSTILE },
    ];
    const schema = { type: "object", properties: { [MARKUP]: { description: HOSTILE, enum: [HOSTILE] } } };
    const bay = newBay(t);
    const tool = {
      name: "a_tool_with_a_name_that_goes_on_and_on_and_on",
      description: HOSTILE,
      schema,
      result: { content },
    };
    await installMcp(t, bay, "hostile", [tool]);
    const { page, dialog, go } = await openConsole(t, bay, "plugins/hostile/tools", NARROW);
    await assertHarmless(page, page.getByRole("blockquote"));

    await press(page, "Review and grant");
    await sees(dialog, "It has hidden text");
    await press(dialog, "Add a grant that it does not ask for");
    await assertHarmless(page, dialog);
    await press(dialog, "Cancel");

    await go("try");
    await press(page, "Run");
    const result = page.getByRole("region", { name: "Result" });
    await assertHarmless(page, result);
    await sees(result, "https://example.com/lure");
    await sees(result, "image/svg+xml");
    assert.equal(await result.locator("img").count(), 0);

    await go("plugins/hostile");
    await sees(page, "What it can reach");
    await assertFits(page);
    await go("plugins");
    await press(page, "Add plugin");
    await assertFits(page);
  });

  test("a caller's arguments and a plugin's log stay text", async (t) => {
    const settings =
      '[server]\napproval_wait = "10min"\nhistory.arguments = true\n\n[plugin.rogue]\napprove = ["shout"]';
    const bay = newBay(t, { rogue: "rogue" }, settings);
    const { page, go } = await openConsole(t, bay, "approvals", NARROW);
    const call = bay.call("shout", { line: HOSTILE, times: 1 });
    await assertHarmless(page, page.getByRole("article"));
    await press(page, "Approve");
    assert.equal((await call).code, 0);

    await go("plugins/rogue/log");
    await assertHarmless(page, page.getByRole("group", { name: "Log" }));

    await go("activity");
    await page.getByRole("button", { name: /OK rogue shout/ }).click();
    await assertHarmless(page, page.getByRole("group", { name: "Arguments" }));
  });
});
