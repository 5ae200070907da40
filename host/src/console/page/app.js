// Starts the page, and shows the section that the address names.

/** @import { View } from "./types.js" */
import { activityView } from "./activity/view.js";
import { approvalsView } from "./approvals/view.js";
import { drawFrame } from "./frame.js";
import { live, startPolling } from "./live.js";
import { acceptDroppedFiles } from "./plugins/add.js";
import { pluginsView } from "./plugins/view.js";
import { currentPath } from "./route.js";
import { tryView } from "./try/view.js";
import { byId } from "./ui/dom.js";
import { waiting } from "./ui/parts.js";

/** @type {Map<string, View>} */
const views = new Map([
  ["plugins", pluginsView()],
  ["activity", activityView()],
  ["approvals", approvalsView()],
  ["try", tryView()],
]);
const connecting = waiting("Connecting to the console…");
let section = "plugins";

function draw() {
  drawFrame(section);
  connecting.hidden = live.state !== null || live.error !== null;
  for (const [name, view] of views) {
    view.node.hidden = name !== section || live.state === null;
  }
  if (live.state) views.get(section)?.update(live.state);
}

function followAddress() {
  const [name = "", ...path] = currentPath();
  section = views.has(name) ? name : "plugins";
  views.get(section)?.enter(path);
  draw();
}

function navigate() {
  const origin = document.activeElement;
  followAddress();
  // A link that has gone with its view would leave the keyboard at the top of the document.
  if (origin?.checkVisibility() && origin !== document.body) return;
  scrollTo(0, 0);
  views.get(section)?.node.querySelector("h1")?.focus();
}

byId("main").append(connecting, ...Array.from(views.values(), (view) => view.node));
byId("navigation").addEventListener("click", () => scrollTo(0, 0));
addEventListener("hashchange", navigate);
acceptDroppedFiles();
followAddress();
startPolling(draw);
