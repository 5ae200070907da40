// One plugin: its heading, what needs attention, and its tabs.

/** @import { Plugin } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */
import { reviewPlugin } from "../grants/review.js";
import { link } from "../route.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { sentence, shortened } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { empty, notice } from "../ui/parts.js";
import { foreignName, prose } from "../ui/text.js";
import { configure, confirmRollback } from "./actions.js";
import { healthOf, kindAndSandbox, tileOf } from "./words.js";

const TABS = /** @type {const} */ ([
  ["", "Overview"],
  ["tools", "Tools"],
  ["log", "Log"],
]);

/**
 * @param {Plugin} plugin
 * @param {string} current
 * @param {Child} content
 */
export function pluginPage(plugin, current, content) {
  const tabs = TABS.map(([tab, label]) =>
    el("a", { href: link("plugins", plugin.name, tab), "aria-current": tab === current && "page" }, label),
  );
  return el(
    "div",
    { class: "view", "data-key": plugin.name },
    el("a", { class: "crumb", href: link("plugins") }, icon("back"), "All plugins"),
    pageHeading(plugin),
    notices(plugin),
    el("nav", { class: "tabs", "aria-label": "This plugin" }, tabs),
    el("div", { class: "view", "data-key": `tab ${current}` }, content),
  );
}

/** @param {string} name */
export function missingPlugin(name) {
  const advice = ["The folder has no plugin named ", foreignName(name), ". It may have been removed."];
  const back = el("a", { class: "button", href: link("plugins") }, "All plugins");
  return el("div", { class: "card" }, empty("search", "No such plugin", advice, back));
}

/** @param {Plugin} plugin */
function pageHeading(plugin) {
  const { name } = plugin;
  const isDisabled = plugin.state === "disabled";
  const version = plugin.version && el("span", { class: "version" }, foreignName(shortened(plugin.version, 40)));
  const title = el("div", { class: "title" }, el("h1", { tabindex: -1 }, name), version, healthOf(plugin));
  const flip = button(isDisabled ? "Enable" : "Disable", () => configure(name, { enabled: isDisabled }), {
    "data-key": "enabled",
  });
  const isUrgent = plugin.ungranted.length > 0 && !plugin.has_update;
  const review = button("Review and grant", () => reviewPlugin(name), {
    class: isUrgent ? "button primary" : "button",
  });
  return el(
    "header",
    { class: "heading" },
    el(
      "div",
      { class: "tiled" },
      tileOf(plugin),
      el("div", {}, title, el("p", { class: "muted" }, kindAndSandbox(plugin))),
    ),
    plugin.state !== "absent" && el("div", { class: "buttons" }, flip, review),
  );
}

/** @param {Plugin} plugin */
function notices(plugin) {
  const unconfined =
    "It runs with all your rights, whatever it is granted. Take `unconfined` out of its settings to confine it.";
  return [
    plugin.has_update ? updateNotice(plugin) : healthNotice(plugin),
    plugin.sandbox === "unconfined" && notice("bad", "It is not confined", prose(unconfined)),
  ];
}

/** @param {Plugin} plugin */
function updateNotice(plugin) {
  const meanwhile = plugin.state === "serving" ? "The version that you accepted goes on serving" : "It is not served";
  return notice(
    "info",
    "An update is held back",
    `Its file has changed. ${meanwhile} until you accept the new one.`,
    plugin.can_roll_back && button("Discard update", () => confirmRollback(plugin)),
    button("Review update", () => reviewPlugin(plugin.name), { class: "button primary" }),
  );
}

/** @param {Plugin} plugin */
function healthNotice({ state, problem }) {
  const reason = problem && prose(sentence(problem));
  if (state === "failed") return notice("bad", "It is not served", reason || "Its log may say why.");
  if (state === "disabled") return notice("info", "It is disabled", "Clients see none of it. Its settings are kept.");
  if (state === "absent") {
    const advice = "Put its file into the folder, run `toolbay install` to fetch what is pinned, or remove it.";
    return notice("warn", "It has settings, but no file", [el("p", {}, reason), prose(advice)]);
  }
  return reason && notice("warn", "A newer file is not served", reason);
}
