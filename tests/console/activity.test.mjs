// The history of calls, and denials.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { suite, test } from "node:test";
import { newBay, openConsole, press, sees, SIDE_BY_SIDE } from "./harness.mjs";
import { serve } from "./servers.mjs";

const rowsOf = (page) => page.getByRole("region", { name: "Records" }).getByRole("listitem");
const figureOf = (page, chart) => page.getByRole("region", { name: chart }).locator("strong");

suite("activity", SIDE_BY_SIDE, () => {
  test("another process's calls appear live, in the list and the charts, and can be filtered", async (t) => {
    const bay = newBay(t, { echo: "echo", rogue: "rogue" }, "[server.history]\narguments = true\nresults = true");
    const { page } = await openConsole(t, bay, "activity");
    await sees(page, "No calls yet");
    await bay.call("echo", { text: "first words" });
    await bay.call("read", { path: "/nowhere" });
    await sees(figureOf(page, "Calls"), /^2$/);
    await sees(figureOf(page, "Errors"), /^1$/);
    await sees(figureOf(page, "Average time"), /\d m?s$/);
    const rows = rowsOf(page);
    assert.match(await rows.first().innerText(), /Error[^]*rogue read/);

    await page.getByLabel("Show").selectOption("Errors");
    await sees(page, "1–1 of 1");
    await page.getByRole("combobox", { name: "Plugin" }).selectOption("echo");
    await sees(page, "Nothing matches");
    await press(page, "Clear filters");
    await page.getByLabel("Search").fill("first words");
    await sees(figureOf(page, "Calls"), /^1$/);
    await rows.getByRole("button").click();
    await sees(rows.getByRole("group", { name: "Arguments" }), '"first words"');
    await sees(rows.getByRole("group", { name: "Result" }), "first words");

    // An open row stays open and in its place, and the new call waits behind a button.
    const before = await rows.first().boundingBox();
    await bay.call("echo", { text: "first words again" });
    await sees(page, "Show 1 new");
    assert.deepEqual(await rows.first().boundingBox(), before);
    await press(page, "Show 1 new");
    await sees(page, "1–2 of 2");
  });

  test("Allow shows the narrow grant, and writes it only when that is agreed to", async (t) => {
    const site = await serve(t, () => "welcome");
    const bay = newBay(t, { probe: "probe" }, "# My own notes.");
    const { page, dialog } = await openConsole(t, bay, "activity");
    assert.equal((await bay.call("send", { origin: site.origin })).code, 1);
    await page.getByLabel("Show").selectOption("Denials");
    await press(page, "Allow…");
    await sees(dialog.getByRole("group", { name: "The change to toolbay.toml" }), site.origin);
    assert.equal(await dialog.getByRole("region", { name: "Newly granted" }).getByRole("listitem").count(), 1);
    await press(dialog, "Cancel");
    assert.equal(bay.settings, "# My own notes.\n");
    assert.equal(site.requests.length, 0);

    await press(page, "Allow…");
    await press(dialog, "Write the grant");
    await page.getByRole("button", { name: "Allowed" }).waitFor();
    assert.match(bay.settings, /# My own notes\./);
    assert.match((await bay.call("send", { origin: site.origin })).out, /welcome/);
    await page.getByLabel("Show").selectOption("Changes");
    await page.mouse.move(0, 0);
    await sees(rowsOf(page), "(console)");
  });

  test("a flood is counted in full, and drawn one page at a time", async (t) => {
    const CALLS = 3000;
    const bay = newBay(t, { echo: "echo" });
    const { child, finished } = bay.start("serve");
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const clientInfo = { name: "test", version: "1" };
    send({ id: 0, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
    send({ method: "notifications/initialized" });
    let id = 0;
    createInterface({ input: child.stdout }).on("line", (line) => {
      if (JSON.parse(line).id !== id) return;
      id += 1;
      if (id > CALLS) child.stdin.end();
      else send({ id, method: "tools/call", params: { name: "echo", arguments: { text: "again" } } });
    });
    await finished;

    const { page } = await openConsole(t, bay, "activity");
    await sees(figureOf(page, "Calls"), /^3,000$/);
    // The host lists every call if they come slowly enough, as they may on a busy machine.
    const areAllListed = await page.getByText("1–50 of 3,000").isVisible();
    if (!areAllListed) {
      await page.getByLabel("Search").fill("unlisted");
      await sees(page, /calls? counted but not listed/);
      await page.getByLabel("Search").clear();
    }
    await sees(page, /^1–50 of /);
    assert.equal(await rowsOf(page).count(), 50);
    await press(page, "Older");
    await sees(page, /^51–100 of /);
    assert.equal(await rowsOf(page).count(), 50);
  });
});
