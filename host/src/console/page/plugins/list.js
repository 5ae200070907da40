// Every plugin at a glance.

/** @import { Plugin, State } from "../types.js" */
import { link } from "../route.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { sentence, counted, shortened } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { empty, heading } from "../ui/parts.js";
import { foreignName, prose } from "../ui/text.js";
import { addPlugin } from "./add.js";
import { healthOf, kindAndSandbox, needsAttention, tileOf, warningsOf } from "./words.js";

const MOST_GRANTS = 2;

/** @param {State} state */
export function pluginList({ plugins }) {
  const add = button([icon("add"), "Add plugin"], () => addPlugin(), { class: "button primary" });
  if (plugins.length === 0) {
    const advice =
      "Paste a package, a URL or a command line, or drop a .wasm component or an OpenAPI document on this page. " +
      "A plugin reaches nothing until you grant it.";
    const welcome = empty("plugins", "No plugins yet", advice, add);
    return [heading("Plugins", "What Toolbay serves, and what each may reach."), el("div", { class: "card" }, welcome)];
  }
  return [heading("Plugins", summary(plugins), add), el("ul", { class: "card rows" }, plugins.map(row))];
}

/** @param {Plugin[]} plugins */
function summary(plugins) {
  const serving = plugins.filter((plugin) => plugin.state === "serving");
  const tools = serving.reduce((sum, plugin) => sum + plugin.tools.length, 0);
  const troubled = plugins.filter(needsAttention).length;
  const attention = troubled ? ` ${troubled} ${troubled === 1 ? "needs" : "need"} attention.` : "";
  return `${serving.length} of ${plugins.length} serving, with ${counted(tools, "tool")}.${attention}`;
}

/** @param {Plugin} plugin */
function row(plugin) {
  const version = plugin.version && el("span", { class: "version" }, foreignName(shortened(plugin.version, 24)));
  const identity = el(
    "div",
    { class: "identity" },
    el("div", {}, el("strong", {}, plugin.name), " ", version),
    el("div", { class: "muted small" }, kindAndSandbox(plugin)),
  );
  const tools =
    plugin.state === "serving" && el("span", { class: "muted small" }, counted(plugin.tools.length, "tool"));
  const health = el("div", { class: "health" }, healthOf(plugin), tools);
  const attributes = { class: "plugin-row", href: link("plugins", plugin.name) };
  return el(
    "li",
    { "data-key": plugin.name },
    el("a", attributes, tileOf(plugin), identity, gist(plugin), health, icon("next")),
  );
}

/**
 * Says why the plugin is down, or else what it can reach.
 * @param {Plugin} plugin
 */
function gist(plugin) {
  const warnings = warningsOf(plugin);
  const tags = warnings.some(Boolean) && el("div", { class: "tags" }, warnings);
  if (plugin.problem && !(plugin.has_update && plugin.state === "serving")) {
    return el(
      "div",
      { class: "gist" },
      el("div", { class: "problem" }, prose(shortened(sentence(plugin.problem), 220))),
      tags,
    );
  }
  const grants = plugin.granted.slice(0, MOST_GRANTS).map((grant) => el("div", { class: "grant" }, `May ${grant}`));
  const more = plugin.granted.length - grants.length;
  const rest = more > 0 && el("div", { class: "muted" }, `and ${more} more`);
  const reach = grants.length > 0 ? [grants, rest] : el("div", { class: "muted" }, withoutGrants(plugin));
  return el("div", { class: "gist" }, plugin.sandbox === "unconfined" ? "Can reach all that you can" : reach, tags);
}

/** @param {Plugin} plugin */
function withoutGrants(plugin) {
  if (plugin.state === "absent") return "It has settings, but no file";
  return plugin.state === "disabled" ? "Clients see none of it" : "Reaches no file, network or secret";
}
