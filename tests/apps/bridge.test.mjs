// A plugin's MCP App in Chromium, with the official `App` in its view and the official `AppBridge` in the host page.
//
//   npm ci --ignore-scripts --prefix tests/apps
//   TOOLBAY=target/release/toolbay node --test tests/apps/*.test.mjs

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { PATIENCE_MS, launchChromium } from "../console/chromium.mjs";
import { bundlePage, servePage } from "./pages.mjs";
import { Toolbay } from "./toolbay.mjs";

const ERAS = [
  { name: "legacy", version: "2025-11-25", mode: "legacy" },
  { name: "modern", version: "2026-07-28", mode: { pin: "2026-07-28" } },
];
const VIEW_URI = "ui://counter/view";

const toolbay = new Toolbay();
let viewHtml, hostSite, browser, grantedUrl, ungrantedUrl;

async function setUp() {
  browser = await launchChromium();
  hostSite = await servePage(await bundlePage("host"));
  viewHtml = await bundlePage("view");
  await toolbay.build(viewHtml);
  grantedUrl = await toolbay.serve({ origin: hostSite.origin, allow: ["apps"] });
  ungrantedUrl = await toolbay.serve({ origin: hostSite.origin, allow: [] });
}

before(setUp, { timeout: 5 * PATIENCE_MS });

after(async () => {
  await browser?.close();
  hostSite?.close();
  await toolbay.remove();
});

/** Opens the host page and connects it. `host(name, argument)` calls a function of pages/host.mjs. */
async function openHost(context, url, era) {
  const page = await browser.newPage();
  context.after(() => page.close());
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => context.diagnostic(`A page threw: ${error.message}`));
  await page.goto(hostSite.origin);

  const host = (name, argument) => page.evaluate(([name, argument]) => globalThis.host[name](argument), [name, argument]);
  assert.equal(await host("connect", { url, mode: era.mode }), era.version);
  return { page, host };
}

/** Waits until the view shows an error or a count that is not `previous`, and returns what it then shows. */
async function nextShown(view, previous) {
  const newCount = view.locator("#count").filter({ hasText: new RegExp(`^(?!${previous}$).`) });
  await newCount.or(view.locator("#error:not(:empty)")).first().waitFor();
  const text = (id) => view.locator(`#${id}`).textContent();
  return { name: await text("name"), count: await text("count"), error: await text("error") };
}

for (const era of ERAS) {
  const options = { timeout: 2 * PATIENCE_MS };
  const name = `Zählung <${era.name}>`;
  const start = { name: "start_counter", arguments: { name, count: 41 } };

  test(`${era.name}: with the grant, a view shows its tool's call, and a click calls an app-only tool`, options, async (context) => {
    const { page, host } = await openHost(context, grantedUrl, era);
    assert.deepEqual(await host("offeredApps"), {
      viewsOfTools: [["start_counter", VIEW_URI]],
      appOnlyTools: ["add_one"],
      views: [VIEW_URI],
    });

    await host("callTool", start);
    // A failing `assert.equal` would print both documents, which are large.
    assert.ok((await page.locator("iframe").getAttribute("srcdoc")) === viewHtml, "The frame does not hold the plugin's view.");
    const view = page.frameLocator("iframe");
    assert.deepEqual(await nextShown(view, ""), { name, count: "41", error: "" });

    // The view sends only the name, so the new count can come only from the plugin's store.
    await view.getByRole("button").click();
    assert.deepEqual(await nextShown(view, "41"), { name, count: "42", error: "" });
  });

  test(`${era.name}: without the grant, the tool works and no app is offered`, options, async (context) => {
    const { page, host } = await openHost(context, ungrantedUrl, era);
    const result = await host("callTool", start);
    assert.deepEqual(result.structuredContent, { count: 41 });
    assert.equal(await page.locator("iframe").count(), 0);

    assert.deepEqual(await host("offeredApps"), { viewsOfTools: [], appOnlyTools: [], views: [] });
    await assert.rejects(host("readView", VIEW_URI), /not found/i);
    await assert.rejects(host("callTool", { name: "add_one", arguments: { name } }), /Unknown tool/);
  });
}
