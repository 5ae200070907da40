// One tool's form, and the result of its last call.

/** @import { State, Tool } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */
import { messageOf, post } from "../api.js";
import { link } from "../route.js";
import { button, clearSecrets, whileBusy } from "../ui/controls.js";
import { el, replace } from "../ui/dom.js";
import { duration } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { empty, notice, tag, waiting } from "../ui/parts.js";
import { patch } from "../ui/patch.js";
import { foreignName, prose, quotation } from "../ui/text.js";
import { argumentsEditor } from "./arguments.js";
import { resultContent } from "./result.js";

/**
 * @param {string} plugin
 * @param {Tool} tool
 */
export function newTrial(plugin, tool) {
  const editor = argumentsEditor(tool.input_schema);
  const run = el("button", { class: "button primary" }, icon("try"), "Run");
  const cancel = button("Cancel", () => running?.abort(), { hidden: true });
  const warning = el("span", { class: "hint" });
  const form = el(
    "form",
    { class: "card padded", "aria-label": "Call" },
    el(
      "div",
      { class: "title" },
      el("h2", {}, foreignName(tool.name)),
      tool.read_only && tag("plain", "Marked read-only"),
    ),
    tool.description && quotation(tool.description),
    editor.node,
    el("div", { class: "buttons run" }, run, cancel, warning),
  );
  const verdict = el("span", { class: "buttons", role: "status" });
  const held = el("div", { class: "view" });
  const content = el("div", { class: "view" }, empty("try", "No result yet", "Fill in the arguments, and choose Run."));
  const head = el("div", { class: "setting" }, el("h2", {}, "Result"), verdict);
  const result = el("section", { class: "card padded result", "aria-label": "Result" }, head, held, content);
  /** @type {AbortController | null} */
  let running = null;
  let listedAs = tool.listed_as;

  /**
   * @param {Child} summary
   * @param {Child} details
   */
  function show(summary, details) {
    replace(verdict, summary);
    replace(content, details);
    replace(held);
  }

  async function call() {
    const json = editor.read();
    if (json === null) return;
    clearSecrets(form);
    running = new AbortController();
    cancel.hidden = false;
    show(null, waiting("Running…"));
    try {
      /** @type {{ result: Record<string, unknown>, duration_ms: number }} */
      const answer = await post("call", { tool: listedAs, arguments: json }, running.signal);
      const outcome = answer.result.isError ? tag("bad", "Error") : tag("good", "OK");
      show([outcome, el("span", { class: "muted small" }, duration(answer.duration_ms))], resultContent(answer.result));
    } catch (error) {
      if (running.signal.aborted)
        show(tag("plain", "Cancelled"), el("p", { class: "muted" }, "You cancelled the call."));
      else show(tag("bad", "Failed"), notice("bad", "The call failed", prose(messageOf(error))));
    }
    running = null;
    if (document.activeElement === cancel) run.focus();
    cancel.hidden = true;
    result.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {State} state
   * @param {Tool | undefined} current The tool as it is now listed, if it still is.
   */
  function update(state, current) {
    listedAs = current?.listed_as ?? listedAs;
    const isThis = (/** @type {string} */ name) => name === tool.name || name === listedAs;
    const isHeld = running && state.approvals.some((approval) => approval.plugin === plugin && isThis(approval.tool));
    const decide = el("a", { class: "button", href: link("approvals") }, "Open Approvals");
    patch(
      held,
      isHeld && notice("warn", "It waits for approval", "The result appears here once you have decided.", decide),
    );
    patch(warning, warningFor(tool, current));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(run, call);
  });
  return { node: el("div", { class: "columns even" }, form, result), plugin, tool, update };
}

/**
 * @param {Tool} tool
 * @param {Tool | undefined} current
 */
function warningFor(tool, current) {
  if (!current) return "This tool is no longer served.";
  const hasChanged = JSON.stringify(current.input_schema) !== JSON.stringify(tool.input_schema);
  if (hasChanged) return "Its arguments have changed since this form was made. Reload the page for the new ones.";
  if (current.needs_approval) return "This tool needs approval.";
  return current.read_only ? null : "This is a real call, and may change things.";
}
