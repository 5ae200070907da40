// A plugin's tools: which are hidden, and which wait for approval.

/** @import { Plugin, Tool } from "../types.js" */
/** @import { Details } from "./view.js" */
import { link } from "../route.js";
import { button, segments, textInput, toggle } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { counted, shortened } from "../ui/format.js";
import { card, empty, notice, tag, waiting } from "../ui/parts.js";
import { foreignName, prose, quotation } from "../ui/text.js";
import { chooseApprovalRule, configure } from "./actions.js";

/** An API can have thousands of tools. */
const PAGE = 50;

/** @type {[Plugin["approve"], string][]} */
const POLICIES = [
  ["listed", "Chosen tools"],
  ["writes", "Tools that write"],
  ["all", "All tools"],
];
/** @type {[Plugin["approver"], string][]} */
const APPROVERS = [
  ["operator", "The operator"],
  ["caller", "The caller"],
];

/**
 * @param {Plugin} plugin
 * @param {Details} details
 * @param {{ text: string, pages: number }} filter
 * @param {() => void} redraw
 */
export function toolsTab(plugin, { tools, problem }, filter, redraw) {
  if (problem) return notice("bad", "Its tools cannot be read", prose(problem));
  if (!tools) return waiting("Reading its tools…");
  if (tools.length === 0) {
    const advice =
      plugin.state === "serving"
        ? "It offers none. Overview shows what else it has."
        : "They are listed once it is served.";
    return el("div", { class: "card" }, empty("search", "No tools", advice));
  }
  /** @param {Event} event */
  function oninput(event) {
    filter.text = /** @type {HTMLInputElement} */ (event.target).value.toLowerCase();
    redraw();
  }
  function showMore() {
    filter.pages += 1;
    redraw();
  }
  const found = tools.filter((tool) =>
    `${tool.name} ${tool.listed_as ?? ""} ${tool.description}`.toLowerCase().includes(filter.text),
  );
  const rows = found.slice(0, filter.pages * PAGE).map((tool) => toolRow(plugin, tool));
  const search = textInput({ type: "search", "aria-label": "Find a tool", placeholder: "Find a tool", oninput });
  return [
    approvalPolicy(plugin, tools),
    el(
      "section",
      { class: "card", "aria-label": "Tools" },
      el("div", { class: "bar" }, el("h2", {}, counted(found.length, "tool")), search),
      found.length > 0 ? el("ul", { class: "rows" }, rows) : empty("search", "No tool matches", "Try fewer letters."),
      found.length > rows.length && el("div", { class: "bar" }, button("Show more", showMore)),
    ),
  ];
}

/**
 * @param {Plugin} plugin
 * @param {Tool[]} tools
 */
function approvalPolicy({ name, approve, approver }, tools) {
  const policies = {
    listed: "Those that you switch on below.",
    writes: "Every tool that its author does not mark read-only.",
    all: "Every call of every tool.",
  };
  const approvers = { operator: "You decide, under Approvals.", caller: "The caller's own client asks its user." };
  const which = segments("Which calls wait", POLICIES, approve, (value) => chooseApprovalRule(name, value, tools));
  const who = segments("Who decides", APPROVERS, approver, (value) => configure(name, { approver: value }));
  return card(
    "Require approval",
    el(
      "div",
      { class: "setting" },
      el("div", {}, "Which calls wait", el("p", { class: "hint" }, policies[approve])),
      which,
    ),
    el("div", { class: "setting" }, el("div", {}, "Who decides", el("p", { class: "hint" }, approvers[approver])), who),
  );
}

/**
 * @param {Plugin} plugin
 * @param {Tool} tool
 */
function toolRow(plugin, tool) {
  const { name } = tool;
  const isRenamed = tool.listed_as !== null && tool.listed_as !== name;
  const title = el(
    "div",
    { class: "title" },
    el("strong", {}, foreignName(name)),
    isRenamed && el("span", { class: "muted small" }, "listed as ", foreignName(tool.listed_as ?? "")),
    tool.read_only && tag("plain", "Marked read-only"),
    tool.scopes.map((scope) => tag("info", `Scope ${scope}`)),
  );
  const isByPolicy = plugin.approve !== "listed";
  const flipApproval = () => configure(plugin.name, { needs_approval: { tool: name, on: !tool.needs_approval } });
  const flipHidden = () => configure(plugin.name, { hidden: { tool: name, on: !tool.hidden } });
  const trial = {
    class: "button",
    href: tool.listed_as !== null && link("try", plugin.name, name),
    "aria-label": `Try ${name}`,
  };
  const controls = el(
    "div",
    { class: "buttons" },
    toggle("Needs approval", tool.needs_approval, flipApproval, {
      "aria-label": `Needs approval: ${name}`,
      "aria-disabled": isByPolicy && "true",
      title: isByPolicy && "Select Chosen tools above to set this for one tool.",
    }),
    toggle("Hidden", tool.hidden, flipHidden, { "aria-label": `Hidden: ${name}` }),
    el("a", { ...trial, "aria-disabled": tool.listed_as === null && "true" }, "Try"),
  );
  const words = el("div", { class: "words" }, title, tool.description && quotation(shortened(tool.description, 600)));
  return el("li", { class: `tool-row ${tool.hidden ? "is-hidden" : ""}`, "data-key": name }, words, controls);
}
