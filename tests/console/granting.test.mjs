// Reviews, secrets and updates.

import assert from "node:assert/strict";
import { suite, test } from "node:test";
import { guest, patched } from "./bay.mjs";
import { newBay, nextPoll, openConsole, press, sees, SIDE_BY_SIDE } from "./harness.mjs";
import { billingApi, serve } from "./servers.mjs";

suite("granting", SIDE_BY_SIDE, () => {
  test("a review writes nothing until the exact change is agreed to", async (t) => {
    const bay = newBay(t, { docs: "docs" }, "# My own notes.");
    bay.write("manual/limits.md", "# Limits\n\nEach call has a timeout.");
    const { page, dialog } = await openConsole(t, bay, "plugins/docs");
    await sees(page, /It asks to read .*\/docs/);
    await press(page, "Review and grant");
    const request = dialog.getByRole("checkbox", { name: /Read .*\/docs/ });
    assert.equal(await request.isChecked(), false);
    await request.check();
    await dialog.getByLabel("Folder on this machine").fill(bay.path("manual"));
    await press(dialog, "Continue");
    await sees(dialog.getByRole("group", { name: "The change to toolbay.toml" }), bay.path("manual"));
    assert.equal(bay.settings, "# My own notes.\n");

    await press(dialog, "Back");
    assert.equal(await dialog.getByLabel("Folder on this machine").inputValue(), bay.path("manual"));
    await press(dialog, "Continue");
    await press(dialog, "Grant and pin");
    await sees(page.locator("main"), /It may read .*\/docs/);
    assert.match(bay.settings, /# My own notes\./);
    assert.match(await bay.run("call", "search", '{"query":"timeout"}'), /limits\.md/);

    await press(page, "Review and grant");
    await request.uncheck();
    await press(dialog, "Continue");
    await sees(dialog, /It may no longer read .*\/docs/);
    await press(dialog, "Grant and pin");
    await sees(page, "It reaches no file, network or secret.");
  });

  test("a typed secret reaches its origin, and never comes back to the page", async (t) => {
    const secret = "hunter2-correct-horse";
    const api = await serve(t, () => "[]", "application/json");
    const bay = newBay(t, {}, "[server.history]\narguments = true\nresults = true");
    bay.write("plugins/billing.openapi.json", billingApi(api.origin));
    const { page, dialog, go } = await openConsole(t, bay, "plugins/billing");
    const answers = [];
    page.on("requestfinished", (request) => answers.push(request.response().then((response) => response.text())));

    await press(page, "Review and grant");
    await dialog.getByRole("checkbox", { name: /^Reach/ }).check();
    await dialog.getByRole("checkbox", { name: /Authorization/ }).check();
    const input = await dialog.getByLabel("Secret", { exact: true }).elementHandle();
    assert.equal(await input.getAttribute("type"), "password");
    await input.fill(secret);
    await press(dialog, "Continue");
    await press(dialog, "Grant and pin");
    await sees(page.locator("main"), /It may .*Authorization/);
    await dialog.waitFor({ state: "hidden" });
    assert.equal(await input.evaluate((element) => element.value), "");

    await go("try/billing/listInvoices");
    await press(page, "Run");
    await sees(page.getByRole("region", { name: "Result" }), /^OK$/);
    assert.equal(api.requests.at(-1).headers.authorization, `Bearer ${secret}`);
    await go("activity");
    await sees(page, "listInvoices");
    await go("plugins/billing/log");
    await press(page, "Review and grant");
    assert.equal(await dialog.getByLabel("Secret", { exact: true }).inputValue(), "");
    await nextPoll(page);
    page.removeAllListeners("requestfinished");

    for (const text of [...(await Promise.all(answers)), await page.content(), bay.settings]) {
      assert.ok(!text.includes(secret), `the secret is in: ${text}`);
    }
  });

  test("an update shows its difference, and can be discarded, accepted and rolled back", async (t) => {
    const update = patched(guest("echo"), "Repeats the text.", "Parrots the text.");
    const bay = newBay(t, { echo: "echo" });
    await bay.run("grant", "echo", "--yes");
    const firstPin = bay.settings;
    const { page, dialog, go } = await openConsole(t, bay, "plugins/echo/tools");
    await sees(page, "Repeats the text.");

    bay.put("echo", update);
    await press(page, "Discard update");
    await press(dialog, "Discard update");
    await page.getByText("An update is held back").waitFor({ state: "hidden" });

    bay.put("echo", update);
    await press(page, "Review update");
    const difference = dialog.getByRole("group", { name: "What changed" });
    await sees(difference.locator(".removed"), "Repeats the text.");
    await sees(difference.locator(".added"), "Parrots the text.");
    await press(dialog, "Continue");
    assert.equal(bay.settings, firstPin);
    await press(dialog, "Accept update");
    await sees(page.locator("main"), "Parrots the text.");
    assert.notEqual(bay.settings, firstPin);

    await go("plugins/echo");
    await press(page, "Roll back");
    await press(dialog, "Roll back");
    await dialog.waitFor({ state: "hidden" });
    await go("plugins/echo/tools");
    await sees(page, "Repeats the text.");
    assert.equal(bay.settings, firstPin);
  });
});
