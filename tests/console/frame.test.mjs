// The page as a whole: its colours, and what it says when something is wrong.

import assert from "node:assert/strict";
import { suite, test } from "node:test";
import { follow, newBay, openConsole, sees, SIDE_BY_SIDE } from "./harness.mjs";

function brightnessOf(page, property) {
  return page.evaluate((name) => {
    const [red, green, blue] = getComputedStyle(document.body)[name].match(/\d+/g).map(Number);
    return (red + green + blue) / 3;
  }, property);
}

suite("the page as a whole", SIDE_BY_SIDE, () => {
  test("the colours follow the system's scheme", async (t) => {
    const { page } = await openConsole(t, newBay(t), "plugins", { colorScheme: "dark" });
    assert.ok((await brightnessOf(page, "backgroundColor")) < 50);
    assert.ok((await brightnessOf(page, "color")) > 200);
    await page.emulateMedia({ colorScheme: "light" });
    assert.ok((await brightnessOf(page, "backgroundColor")) > 200);
    assert.ok((await brightnessOf(page, "color")) < 50);
  });

  test("each empty section says what to do, and broken settings say where", async (t) => {
    const bay = newBay(t, {}, "[server.history]\nenabled = false");
    const { page } = await openConsole(t, bay, "no/such/%place");
    await sees(page, "Paste a package, a URL or a command line");
    await follow(page, "Activity");
    await sees(page, "The history is off");
    await follow(page, "Approvals");
    await sees(page, "Nothing is waiting");
    await page.getByRole("link", { name: "Try", exact: true }).click();
    await sees(page, "No tools to try");

    bay.settings = "[plugin.echo]\nnett = []";
    await sees(page.getByRole("alert"), "nett");
    await sees(page.getByRole("alert"), "toolbay.toml");
    bay.settings = "# Mended.";
    await page.getByText("The settings cannot be used").waitFor({ state: "hidden" });
  });

  test("a console that has stopped says so, and one that was started again points to its new address", async (t) => {
    const bay = newBay(t, { echo: "echo" });
    const { page, url, stop } = await openConsole(t, bay, "plugins");
    await sees(page, "Live");
    await stop();
    await sees(page.getByRole("alert"), "The console has stopped");
    await sees(page, "Not connected");
    await bay.startConsole("--port", new URL(url).port);
    await sees(page.getByRole("alert"), "Open the address that it now prints.");
  });
});
