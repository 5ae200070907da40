// Saves a screenshot of the console, on a small folder like an operator's.
//
//   TOOLBAY=target/release/toolbay GUESTS=target/guests node tests/console/picture.mjs console.png [SECTION]

import fs from "node:fs";
import { Bay, guest } from "./bay.mjs";
import { launchChromium, PATIENCE_MS } from "./chromium.mjs";
import { billingApi } from "./servers.mjs";

const [file, section = "plugins"] = process.argv.slice(2);
if (!file) throw new Error("Give the path of the picture to save.");

async function furnish(bay) {
  for (const name of ["docs", "notes", "web"]) bay.put(name, guest(name));
  bay.write("plugins/billing.openapi.json", billingApi("https://billing.example.com"));
  bay.write("server/tiny.mjs", fs.readFileSync(new URL("../servers/tiny.mjs", import.meta.url)));
  fs.cpSync(new URL("../../docs", import.meta.url), bay.path("handbook"), { recursive: true });
  bay.settings = [
    '[server]\ncompile_timeout = "15m"\napproval_wait = "10min"',
    '[plugin.billing]\nnet = ["GET https://billing.example.com"]',
    '[plugin.notes]\napprove = "writes"',
    '[plugin.web]\nnet = ["GET https://docs.example.com"]',
  ].join("\n\n");
  await bay.run("install", "command:node", "--name", "status", "--", "/app/tiny.mjs");
  await bay.run("grant", "status", "--yes", "--read", `/app=${bay.path("server")}`);
  await bay.run("grant", "docs", "--yes", "--folder", `/docs=${bay.path("handbook")}`);
  for (const query of ["limits", "secrets", "sign-in"]) await bay.call("search", { query });
  await bay.call("about");
  // This call is left waiting for its approval.
  bay.call("delete_note", { title: "Plans for March" });
}

const bay = new Bay();
const browser = await launchChromium();
try {
  await furnish(bay);
  const { url } = await bay.startConsole();
  const page = await browser.newPage({ viewport: { width: 1200, height: 540 }, deviceScaleFactor: 1.5 });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.goto(url);
  await page.getByText("5 of 5 serving").waitFor();
  await page.getByRole("link", { name: "Approvals 1 waiting" }).waitFor();
  await page.goto(`${url}#/${section}`);
  // The folder is a temporary one, whose name would differ in each picture.
  await page.evaluate((root) => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    document.body.querySelectorAll("wbr").forEach((mark) => mark.remove());
    document.body.normalize();
    while (texts.nextNode()) texts.currentNode.nodeValue = texts.currentNode.nodeValue.replaceAll(root, "/home/you");
  }, fs.realpathSync(bay.root));
  await page.screenshot({ path: file });
} finally {
  await browser.close();
  await bay.remove();
}
