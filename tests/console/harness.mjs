// Opens the real console in a browser. A test fails if its page throws, breaks the content policy or asks elsewhere.

import assert from "node:assert/strict";
import { after } from "node:test";
import { Bay, guest } from "./bay.mjs";
import { launchChromium, PATIENCE_MS } from "./chromium.mjs";

/** The tests of a file run at once, because each spends most of its time waiting for the next poll. */
export const SIDE_BY_SIDE = { concurrency: true };

const browser = await launchChromium();
after(() => browser.close());

/** `guests` maps each plugin's name to a test component. */
export function newBay(t, guests = {}, settings = "# Made by a test.") {
  const bay = new Bay();
  t.after(() => bay.remove());
  for (const [name, component] of Object.entries(guests)) bay.put(name, guest(component));
  bay.settings = settings;
  return bay;
}

export async function openConsole(t, bay, place, browserOptions = {}) {
  const { url, stop } = await bay.startConsole();
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...browserOptions });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a script opened a dialog: ${dialog.message()}`));
  context.on("request", (request) => {
    const isOwn = request.url().startsWith(url) || request.url().startsWith("data:");
    if (!isOwn) faults.push(`a request for ${request.url()}`);
  });
  await context.exposeFunction("reportViolation", (text) => faults.push(`the content policy refused ${text}`));
  await context.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => {
      globalThis.reportViolation(`${event.blockedURI} under ${event.violatedDirective}`);
    });
  });
  t.after(async () => {
    if (!t.passed) t.diagnostic(`The page showed:\n${await page.locator("body").ariaSnapshot()}`);
    await context.close();
    assert.deepEqual(faults, []);
  });
  /** The pointer is put aside, since a list holds still beneath it. */
  async function go(to) {
    await page.mouse.move(0, 0);
    await page.goto(`${url}#/${to}`);
  }
  await go(place);
  return { page, go, url, stop, dialog: page.getByRole("dialog") };
}

/** Waits until the text is in sight. */
export function sees(scope, text) {
  return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

export function press(scope, name) {
  return scope.getByRole("button", { name, exact: true }).click();
}

export function follow(scope, name) {
  return scope.getByRole("link", { name }).click();
}

/** Waits until the page has drawn the answers of one whole poll that began after now. */
export async function nextPoll(page) {
  await page.waitForRequest(/api\/state/);
  await page.waitForRequest(/api\/state/);
}

export function hasFocus(locator) {
  return locator.evaluate((element) => element === document.activeElement);
}

/** Presses Tab until the element has the focus. */
export async function tabTo(page, locator) {
  await locator.waitFor();
  for (let presses = 0; presses < 50; presses += 1) {
    if (await hasFocus(locator)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${locator}`);
}
