// Adding a plugin, in each way that the page offers.

import assert from "node:assert/strict";
import fs from "node:fs";
import { suite, test } from "node:test";
import { guest, guestPath } from "./bay.mjs";
import { newBay, openConsole, press, sees, SIDE_BY_SIDE } from "./harness.mjs";
import { serveMcp } from "./servers.mjs";

async function paste(page, text, name = "") {
  await press(page, "Add plugin");
  await page.getByLabel("Package, URL or command line").fill(text);
  await page.getByLabel("Name (optional)").fill(name);
  await page.keyboard.press("Enter");
}

suite("adding a plugin", SIDE_BY_SIDE, () => {
  test("a dropped file is added once the operator says so", async (t) => {
    const bay = newBay(t);
    const { page, dialog } = await openConsole(t, bay, "plugins");
    await sees(page, "No plugins yet");
    const dataTransfer = await page.evaluateHandle((base64) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], "echo.wasm"));
      return transfer;
    }, guest("echo").toString("base64"));
    await page.dispatchEvent("main", "drop", { dataTransfer });
    await sees(dialog, "echo.wasm");
    assert.ok(!fs.existsSync(bay.path("plugins/echo.wasm")));
    await press(dialog, "Add");
    await sees(page.locator("main"), "Manage 2 tools");
    assert.equal(await bay.run("call", "echo", '{"text":"hello"}'), "hello\n");
  });

  test("a path that fails says why and keeps what was typed, and one that works leads to the review", async (t) => {
    const bay = newBay(t);
    const { page, dialog } = await openConsole(t, bay, "plugins");
    await paste(page, bay.path("missing.wasm"), "manual");
    await sees(dialog.getByRole("alert"), "missing.wasm");
    await dialog.getByLabel("Package, URL or command line").fill(guestPath("docs"));
    await press(dialog, "Add");
    await dialog.getByRole("heading", { name: "Review manual" }).waitFor();
    await sees(dialog, "The Markdown and text files to search.");
  });

  test("a remote server is added by its URL, and reviewed again once it may be reached", async (t) => {
    const server = await serveMcp(t, [{ name: "forecast", description: "Tells tomorrow's weather." }]);
    const bay = newBay(t);
    const { page, dialog } = await openConsole(t, bay, "plugins");
    await paste(page, `mcp:${server.url}`, "weather");
    await dialog.getByRole("checkbox", { name: /^Reach http:\/\/127\.0\.0\.1/ }).check();
    await press(dialog, "Continue");
    await press(dialog, "Grant and pin");
    await sees(dialog, "Tells tomorrow's weather.");
    await press(dialog, "Continue");
    await press(dialog, /Accept update|Grant and pin/);
    await sees(page.locator("main"), "Manage 1 tool");
    await sees(page, "Remote server · Runs elsewhere");
  });

  test("a command line becomes a confined server, which can be given a secret that it does not ask for", async (t) => {
    const bay = newBay(t);
    bay.write("server/tiny.mjs", fs.readFileSync(new URL("../servers/tiny.mjs", import.meta.url)));
    const { page, dialog } = await openConsole(t, bay, "plugins");
    await paste(page, `node ${bay.path("server/tiny.mjs")} "two words"`, "tiny");
    await sees(dialog.getByRole("group", { name: "What it runs" }), "tiny.mjs");
    await sees(dialog.locator(".quotation"), "Cannot find module");
    await dialog.getByRole("checkbox", { name: /^Read a folder/ }).check();
    await dialog.getByLabel("Folder on this machine").fill(bay.path("server"));
    await press(dialog, "Add a grant that it does not ask for");
    await dialog.getByLabel("Let it").selectOption("See a secret");
    await dialog.getByLabel("Variable", { exact: true }).fill("TINY_API_KEY");
    await dialog.locator("input[type=password]:visible").fill("opened-sesame");
    await press(dialog, "Continue");
    await sees(dialog, /It may .*TINY_API_KEY/);
    await press(dialog, "Grant and pin");
    await sees(dialog, "RELEASE");
    await press(dialog, "Continue");
    await press(dialog, /Accept update|Grant and pin/);
    await sees(page.locator("main"), "Manage 1 tool");
    await sees(page, "Server process · Linux sandbox");
    assert.match(await bay.run("call", "about"), /two words opened-sesame/);
  });

  test("a plugin is replaced only when that is agreed to, and the loss of its data is recorded", async (t) => {
    const bay = newBay(t, { parity: "parity-rust" });
    await bay.run("call", "put", '{"key":"colour","value":"green"}');
    const { page, dialog } = await openConsole(t, bay, "plugins");
    await press(page, "Add plugin");
    await dialog.locator("input[type=file]").setInputFiles(guestPath("echo"));
    await dialog.getByLabel("Name (optional)").fill("parity");
    await press(dialog, "Add");
    await sees(dialog, "A plugin named parity is installed");
    await press(dialog, "Replace");
    await dialog.getByLabel("Delete the data").check();
    assert.equal(await bay.run("call", "get", '{"key":"colour"}'), "green\n");
    await press(dialog, "Replace");
    await sees(page.locator("main"), "Manage 2 tools");
    assert.match(await bay.run("log"), /The state under its name is deleted/);
  });

  test("data that an earlier plugin of the name left is kept or deleted as the operator chooses", async (t) => {
    const bay = newBay(t, { parity: "parity-rust" });
    await bay.run("call", "put", '{"key":"colour","value":"green"}');
    const { page, dialog } = await openConsole(t, bay, "plugins/parity");
    await press(page, "Remove");
    await press(dialog, "Remove");
    await press(page, "Add plugin");
    await dialog.locator("input[type=file]").setInputFiles(guestPath("parity-rust"));
    await dialog.getByLabel("Name (optional)").fill("parity");
    await press(dialog, "Add");
    await dialog.getByLabel("Keep the data").check();
    await press(dialog, "Add");
    await dialog.getByRole("heading", { name: "Review parity" }).waitFor();
    assert.equal(await bay.run("call", "get", '{"key":"colour"}'), "green\n");
  });
});
