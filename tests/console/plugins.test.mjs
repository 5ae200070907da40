// Seeing plugins, and the changes to one that need no review.

import assert from "node:assert/strict";
import fs from "node:fs";
import { suite, test } from "node:test";
import { follow, hasFocus, newBay, nextPoll, openConsole, press, sees, SIDE_BY_SIDE } from "./harness.mjs";

suite("plugins", SIDE_BY_SIDE, () => {
  test("the list gives each plugin's kind, sandbox, health and reach, and follows the folder", async (t) => {
    const settings = '[plugin.probe]\nnet = ["https://api.example.com"]';
    const bay = newBay(t, { probe: "probe", docs: "docs" }, settings);
    const { page } = await openConsole(t, bay, "plugins");
    const probe = page.getByRole("link", { name: /^probe/ });
    await sees(probe, "Serving");
    await sees(probe, "Component · WebAssembly sandbox");
    await sees(probe, /May .*https:\/\/api\.example\.com/);
    const docs = page.getByRole("link", { name: /^docs/ });
    await sees(docs, "Reaches no file, network or secret");
    await sees(docs, "1 not granted");

    await probe.focus();
    bay.put("broken", "This is no component.");
    const broken = page.getByRole("link", { name: /^broken/ });
    await sees(broken, "Not served");
    await sees(broken, /component|WebAssembly/);
    assert.ok(await hasFocus(probe));

    await page.keyboard.press("Enter");
    await sees(page.getByRole("region", { name: "What it can reach" }), /It may .*https:\/\/api\.example\.com/);
    await sees(page.getByRole("region", { name: "About" }), "Confined by WebAssembly");
    assert.ok(await hasFocus(page.getByRole("heading", { name: "probe" })));
  });

  test("a new plugin does not move the row under the pointer", async (t) => {
    const bay = newBay(t, { probe: "probe" });
    const { page } = await openConsole(t, bay, "plugins");
    const probe = page.getByRole("link", { name: /^probe/ });
    await sees(probe, "Serving");
    await probe.hover();
    const before = await probe.boundingBox();
    bay.put("broken", "This is no component.");
    await page.waitForResponse(
      async (response) => /api\/state/.test(response.url()) && /broken/.test(await response.text()),
    );
    await nextPoll(page);
    assert.deepEqual(await probe.boundingBox(), before);
    await page.mouse.move(0, 0);
    await sees(page, "broken");
  });

  test("hiding, approval and disabling are written beside the operator's comments", async (t) => {
    const settings = '# My own notes.\n[plugin.echo] # The first one.\ntimeout = "90s" # It is slow here.';
    const bay = newBay(t, { echo: "echo" }, settings);
    const { page } = await openConsole(t, bay, "plugins/echo/tools");
    await sees(page, "Repeats the text.");

    await page.getByRole("switch", { name: "Hidden: fill" }).click();
    await page.getByRole("switch", { name: "Hidden: fill", checked: true }).waitFor();
    assert.match(bay.settings, /hide = \["fill"\]/);
    assert.equal((await bay.call("fill", { bytes: 1 })).code, 1);

    await page.getByRole("switch", { name: "Needs approval: echo" }).click();
    await page.getByRole("switch", { name: "Needs approval: echo", checked: true }).waitFor();
    assert.match(bay.settings, /approve = \["echo"\]/);
    await press(page, "All tools");
    await page.getByRole("switch", { name: "Needs approval: fill", checked: true, disabled: true }).waitFor();
    await press(page, "The caller");
    await page.getByRole("button", { name: "The caller", pressed: true }).waitFor();
    assert.match(bay.settings, /approve = "all"[^]*approver = "caller"/);

    await page.getByLabel("Find a tool").fill("repeats");
    await page.getByRole("heading", { name: "1 tool" }).waitFor();

    await press(page, "Disable");
    await sees(page, "It is disabled");
    assert.match(bay.settings, /enabled = false/);
    await press(page, "Enable");
    await sees(page, "Serving");
    for (const line of settings.split("\n"))
      assert.ok(bay.settings.includes(line), `${line} is gone:\n${bay.settings}`);
  });

  test("a change of the rule for approvals frees no tool unseen", async (t) => {
    const bay = newBay(t, { notes: "notes" }, '[plugin.notes]\napprove = ["read_note"]');
    const { page, dialog } = await openConsole(t, bay, "plugins/notes/tools");
    await press(page, "Tools that write");
    await sees(dialog, "read_note");
    assert.match(bay.settings, /approve = \["read_note"\]/);
    await press(dialog, "Change");
    await page.getByRole("switch", { name: "Needs approval: save_note", checked: true, disabled: true }).waitFor();

    await press(page, "Chosen tools");
    await page.getByRole("switch", { name: "Needs approval: save_note", checked: true, disabled: false }).waitFor();
    assert.deepEqual(JSON.parse(bay.settings.match(/approve = (.*)/)[1]).sort(), ["delete_note", "save_note"]);
  });

  test("revoking and removing ask first", async (t) => {
    const bay = newBay(
      t,
      { probe: "probe" },
      '# Kept.\n\n[server]\nname = "mine"\n\n[plugin.probe]\nnet = ["https://api.example.com"]',
    );
    const { page, dialog } = await openConsole(t, bay, "plugins/probe");
    await press(page, "Revoke grants");
    await sees(dialog, "https://api.example.com");
    await page.keyboard.press("Escape");
    assert.match(bay.settings, /api\.example\.com/);
    assert.ok(await hasFocus(page.getByRole("button", { name: "Revoke grants" })));
    await press(page, "Revoke grants");
    await press(dialog, "Revoke grants");
    await sees(page, "It reaches no file, network or secret.");
    assert.doesNotMatch(bay.settings, /api\.example\.com/);

    await press(page, "Remove");
    await dialog.getByLabel("Also delete the data").check();
    await press(dialog, "Remove");
    await sees(page, "No plugins yet");
    assert.ok(!fs.existsSync(bay.path("plugins/probe.wasm")));
    assert.match(bay.settings, /# Kept\./);

    await page.goBack();
    await sees(page, "No such plugin");
    await follow(page, "All plugins");
    await sees(page, "No plugins yet");
  });
});
