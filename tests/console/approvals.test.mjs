// Calls that wait for the operator.

import assert from "node:assert/strict";
import { suite, test } from "node:test";
import { follow, hasFocus, newBay, openConsole, press, sees, SIDE_BY_SIDE, tabTo } from "./harness.mjs";

const SETTINGS = '[server]\napproval_wait = "10min"\n\n[plugin.echo]\napprove = "all"';

suite("approvals", SIDE_BY_SIDE, () => {
  test("a call is approved with the keyboard alone, and is counted until then", async (t) => {
    const bay = newBay(t, { echo: "echo" }, SETTINGS);
    const { page } = await openConsole(t, bay, "plugins");
    const call = bay.call("echo", { text: "may I?" });
    await tabTo(page, page.getByRole("link", { name: "Approvals 1 waiting" }));
    assert.match(await page.title(), /^\(1\) /);
    await page.keyboard.press("Enter");
    await sees(page.getByRole("article"), '"text": "may I?"');
    const approve = page.getByRole("button", { name: "Approve" });
    await tabTo(page, approve);
    assert.equal(await approve.evaluate((element) => getComputedStyle(element).outlineStyle), "solid");
    await page.keyboard.press("Enter");
    assert.equal((await call).out, "may I?\n");
    await page.getByRole("link", { name: "Approvals", exact: true }).waitFor();
    assert.equal(await page.title(), "Approvals · Toolbay");
    assert.ok(await hasFocus(approve));
  });

  test("neither an arrival nor a decision moves another call's buttons", async (t) => {
    const bay = newBay(t, { echo: "echo" }, SETTINGS);
    const { page } = await openConsole(t, bay, "approvals");
    await sees(page, "Nothing is waiting");
    const cardOf = (text) => page.getByRole("article").filter({ hasText: text });
    const placeOf = (text) => cardOf(text).getByRole("button", { name: "Approve" }).boundingBox();

    const first = bay.call("echo", { text: "first" });
    const firstPlace = await placeOf("first");
    const second = bay.call("echo", { text: "second" });
    const secondPlace = await placeOf("second");
    assert.deepEqual(await placeOf("first"), firstPlace);

    await press(cardOf("first"), "Deny");
    assert.equal((await first).code, 1);
    await page.getByRole("link", { name: "Approvals 1 waiting" }).waitFor();
    await sees(cardOf("first"), "Denied");
    assert.deepEqual(await placeOf("second"), secondPlace);
    await press(cardOf("second"), "Approve");
    assert.equal((await second).out, "second\n");

    // The same call again needs an approval of its own.
    const third = bay.call("echo", { text: "second" });
    await page.getByRole("button", { name: "Approve", disabled: false }).click();
    assert.equal((await third).out, "second\n");
    await press(page, "Clear settled");
    await sees(page, "Nothing is waiting");
  });

  test("a call from Try waits for approval like any other, and can be cancelled", async (t) => {
    const bay = newBay(t, { echo: "echo" }, SETTINGS);
    const { page } = await openConsole(t, bay, "try/echo/echo");
    await page.getByRole("textbox", { name: "text" }).fill("from the form");
    await press(page, "Run");
    await follow(page, "Open Approvals");
    await press(page, "Approve");
    await follow(page, "Try");
    const result = page.getByRole("region", { name: "Result" });
    await sees(result, "from the form");

    await press(page, "Run");
    await sees(result, "It waits for approval");
    await press(page, "Cancel");
    await sees(result, "You cancelled the call.");
  });
});
