// What surrounds every section: the navigation, the title, and trouble that concerns the whole console.

import { ApiError, messageOf } from "./api.js";
import { live } from "./live.js";
import { link } from "./route.js";
import { byId, el } from "./ui/dom.js";
import { counted } from "./ui/format.js";
import { icon } from "./ui/icons.js";
import { notice } from "./ui/parts.js";
import { patch } from "./ui/patch.js";
import { lines, prose } from "./ui/text.js";

const SECTIONS = /** @type {const} */ ([
  ["plugins", "Plugins"],
  ["activity", "Activity"],
  ["approvals", "Approvals"],
  ["try", "Try"],
]);

/** @param {string} current */
export function drawFrame(current) {
  const count = live.error ? 0 : (live.state?.approvals.length ?? 0);
  const label = SECTIONS.find(([name]) => name === current)?.[1];
  document.title = `${count ? `(${count}) ` : ""}${label} · Toolbay`;
  patch(byId("navigation"), navigation(current, count));
  patch(byId("connection"), connection());
  patch(byId("alerts"), alerts());
  patch(byId("spoken"), count > 0 && `Waiting for approval: ${counted(count, "call")}.`);
  byId("main").classList.toggle("stale", live.error !== null);
}

/**
 * @param {string} current
 * @param {number} count
 */
function navigation(current, count) {
  return SECTIONS.map(([name, label]) => {
    const badge = el("span", { class: "count" }, String(count), el("span", { class: "unseen" }, " waiting"));
    const attributes = { href: link(name), "aria-current": name === current && "page" };
    return el("a", attributes, icon(name), label, name === "approvals" && count > 0 && badge);
  });
}

/**
 * Lets a path go on in the next line after any slash.
 * @param {string} path
 */
function breakable(path) {
  return path.split(/(?<=[/\\])/).map((step) => [step, el("wbr", {})]);
}

function connection() {
  const { state, error } = live;
  if (!state && !error) return null;
  return [
    el("span", { class: `status ${error ? "bad" : "good"}` }, error ? "Not connected" : "Live"),
    state && el("span", { class: "place" }, el("span", { class: "unseen" }, "Plugin folder: "), breakable(state.folder)),
    state && el("span", { class: "release" }, `Version ${state.version}`),
  ];
}

function alerts() {
  const { state, error } = live;
  const kind = error instanceof ApiError ? error.kind : "refused";
  if (error && kind === "stopped") {
    const advice = "Run `toolbay console` again, and open the address that it prints. What you see here may be old.";
    return notice("bad", "The console has stopped", prose(advice));
  }
  if (error && kind === "replaced") {
    const advice = "The console was started again, with a new secret. Open the address that it now prints.";
    return notice("bad", "This address no longer works", prose(advice));
  }
  if (error) return notice("bad", "The console cannot read its state", prose(messageOf(error)));
  if (!state?.settings_problem) return null;
  const advice = el("p", {}, "Correct ", el("code", {}, state.settings_file), ". It is read again when you save it.");
  return notice("bad", "The settings cannot be used", [advice, el("pre", {}, lines(state.settings_problem))]);
}
