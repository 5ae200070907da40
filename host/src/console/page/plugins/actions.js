// The changes to a plugin that need no review.

/** @import { Plugin, Tool } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */
import { post } from "../api.js";
import { refresh } from "../live.js";
import { go } from "../route.js";
import { checkboxLabel } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { announce } from "../ui/outcomes.js";
import { markedList } from "../ui/parts.js";
import { foreignName } from "../ui/text.js";

let changes = 0;

/** A view that keeps an answer reads it again when this number has grown. */
export function changesMade() {
  return changes;
}

/**
 * @param {string} path
 * @param {object} body
 */
async function change(path, body) {
  const { message } = await post(path, body);
  changes += 1;
  await refresh();
  return message;
}

/**
 * @param {string} name
 * @param {object} setting
 */
export async function configure(name, setting) {
  announce("good", await change("configure", { name, change: setting }));
}

/**
 * @param {string} title
 * @param {Child} body
 * @param {string} label
 * @param {() => Promise<string>} act
 */
function confirm(title, body, label, act) {
  const dialog = new Dialog("narrow");
  async function run() {
    const message = await act();
    dialog.close();
    // The message may say where a replaced file is kept, or what must be done next.
    announce("good", message, true);
  }
  dialog.show({ title, body, action: { label, run, isDangerous: true } });
}

/**
 * No tool stops waiting unless the operator has seen its name.
 * @param {string} name
 * @param {Plugin["approve"]} rule
 * @param {Tool[]} tools
 */
export async function chooseApprovalRule(name, rule, tools) {
  const held = tools.filter((tool) => tool.needs_approval);
  const setting = { approve: { rule, tools: held.map((tool) => tool.name) } };
  const freed = rule === "writes" ? held.filter((tool) => tool.read_only) : [];
  if (freed.length === 0) return configure(name, setting);
  const body = [
    el("p", {}, "Their author marks these tools read-only, so they would run with no approval:"),
    el("div", { class: "names" }, freed.map((tool) => foreignName(tool.name))),
  ];
  confirm("Hold only the tools that write?", body, "Change", () => change("configure", { name, change: setting }));
}

/** @param {Plugin} plugin */
export function confirmRevoke({ name, granted }) {
  const body = [
    el(
      "p",
      {},
      "Its running calls are cancelled, and the secrets that you typed for it are deleted. It may no longer:",
    ),
    markedList("cross", "bad", granted),
  ];
  confirm(`Revoke every grant of ${name}?`, body, "Revoke grants", () => change("revoke", { name }));
}

/** @param {Plugin} plugin */
export function confirmRollback({ name, has_update }) {
  const act = () => change("rollback", { name, has_update });
  if (has_update) {
    const body = el("p", {}, "The new file in the folder is replaced with the version that you accepted.");
    confirm(`Discard the update of ${name}?`, body, "Discard update", act);
  } else {
    const body = el(
      "p",
      {},
      "The version that you accepted before this one is put back. If it never had all the present grants, it is held back until you review it.",
    );
    confirm(`Roll ${name} back?`, body, "Roll back", act);
  }
}

/** @param {Plugin} plugin */
export function confirmRemove({ name }) {
  const deleteState = el("input", { type: "checkbox" });
  const body = [
    el("p", {}, "Its file, its settings, its typed secrets and its tokens are deleted. This cannot be undone."),
    checkboxLabel(deleteState, "Also delete the data that it has stored"),
  ];
  confirm(`Remove ${name}?`, body, "Remove", async () => {
    const message = await change("remove", { name, delete_state: deleteState.checked });
    go("plugins");
    return message;
  });
}
