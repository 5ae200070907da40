// What a plugin can reach, what it is, and the ways to take it back.

/** @import { Plugin } from "../types.js" */
import { link } from "../route.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { counted, sentence, shortened } from "../ui/format.js";
import { card, facts, markedList } from "../ui/parts.js";
import { foreignName, prose } from "../ui/text.js";
import { confirmRemove, confirmRevoke, confirmRollback } from "./actions.js";
import { kindOf, sandboxOf } from "./words.js";

const MOST_NAMES = 12;

/** @param {Plugin} plugin */
export function overviewTab(plugin) {
  const notes = plugin.notes.map((note) => prose(sentence(note)));
  return el(
    "div",
    { class: "columns" },
    el(
      "div",
      { class: "view" },
      reach(plugin),
      notes.length > 0 && card("Notes", markedList("info", "info", notes)),
      offers(plugin),
    ),
    el("div", { class: "view" }, about(plugin), manage(plugin)),
  );
}

/** @param {Plugin} plugin */
function reach({ granted, ungranted, sandbox }) {
  const limit = granted.length > 0 ? "It reaches nothing else." : "It reaches no file, network or secret.";
  const last = sandbox === "unconfined" ? "It is not confined, so it can reach all that you can." : limit;
  return card(
    "What it can reach",
    granted.length > 0 &&
      markedList(
        "check",
        "good",
        granted.map((grant) => `It may ${grant}`),
      ),
    el("p", { class: "muted" }, last),
    ungranted.length > 0 && [
      el("h3", {}, "Not granted"),
      markedList(
        "blocked",
        "warn",
        ungranted.map((request) => `It asks to ${request}`),
      ),
    ],
  );
}

/** @param {Plugin} plugin */
function offers(plugin) {
  const { tools, prompts, resources, templates, skills } = plugin;
  if ([tools, prompts, resources, templates, skills].every((list) => list.length === 0)) return null;
  return card(
    "What it offers",
    facts([
      ["Tools", names(tools)],
      ["Prompts", names(prompts)],
      ["Resources", names(resources)],
      ["Templates", names(templates)],
      ["Skills", names(skills)],
    ]),
    tools.length > 0 &&
      el("p", {}, el("a", { href: link("plugins", plugin.name, "tools") }, `Manage ${counted(tools.length, "tool")}`)),
  );
}

/** @param {string[]} list */
function names(list) {
  const more = list.length - MOST_NAMES;
  const rest = more > 0 && el("span", { class: "muted" }, `and ${more} more`);
  return list.length > 0 && el("div", { class: "names" }, list.slice(0, MOST_NAMES).map(foreignName), rest);
}

/** @param {Plugin} plugin */
function about(plugin) {
  const pin = plugin.pinned
    ? "Yes. A file that changes in the folder waits for your review."
    : "No. A changed file is served at once.";
  return card(
    "About",
    facts([
      ["Kind", kindOf(plugin)],
      ["Sandbox", sandboxOf(plugin)],
      ["Source", plugin.source && foreignName(plugin.source)],
      ["Signer", plugin.signer],
      ["Pinned", pin],
      ["Digest", plugin.digest && el("code", { title: plugin.digest }, shortened(plugin.digest, 23))],
      ["Scopes", names(plugin.scopes)],
    ]),
  );
}

/** @param {Plugin} plugin */
function manage(plugin) {
  /**
   * @param {string} label
   * @param {string} effect
   * @param {(plugin: Plugin) => void} confirm
   */
  function row(label, effect, confirm) {
    const control = button(label, () => confirm(plugin), { class: "button risky" });
    return el("div", { class: "setting", "data-key": label }, el("p", { class: "muted" }, effect), control);
  }
  return card(
    "Manage",
    plugin.can_roll_back && !plugin.has_update && row("Roll back", "Return to the version before.", confirmRollback),
    plugin.granted.length > 0 && row("Revoke grants", "Take all its access away.", confirmRevoke),
    row("Remove", "Delete its file and settings.", confirmRemove),
  );
}
