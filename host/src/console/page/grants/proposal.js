// The last step before a grant: exactly what would be written.

/** @import { Outcome, Proposal } from "../types.js" */
/** @import { Dialog } from "../ui/dialog.js" */
import { post } from "../api.js";
import { refresh } from "../live.js";
import { el } from "../ui/dom.js";
import { markedList, notice } from "../ui/parts.js";
import { difference, prose } from "../ui/text.js";

/**
 * @param {Dialog} dialog
 * @param {Proposal} proposal
 * @param {{ title: string, label: string, back?: () => void, onWritten: (outcome: Outcome) => void }} step
 */
export function showProposal(dialog, { token, granted, declined, warnings, edit }, { title, label, back, onWritten }) {
  const grants = markedList(
    "check",
    "good",
    granted.map((grant) => `It may ${grant}`),
  );
  const refusals = markedList(
    "blocked",
    "plain",
    declined.map((request) => `It may not ${request}`),
  );
  const lines =
    edit.length > 0 ? difference("The change to toolbay.toml", edit) : el("p", { class: "muted" }, "No line changes.");
  const body = [
    warnings.length > 0 &&
      notice(
        "warn",
        "Before you agree",
        warnings.map((warning) => el("p", {}, prose(warning))),
      ),
    el("section", {}, el("h3", {}, "Granted"), granted.length > 0 ? grants : el("p", { class: "muted" }, "Nothing.")),
    declined.length > 0 && el("section", {}, el("h3", {}, "Not granted"), refusals),
    el("section", {}, el("h3", {}, "The change to toolbay.toml"), lines),
  ];

  async function run() {
    const outcome = await post("commit", { token });
    await refresh();
    onWritten(outcome);
  }
  dialog.show({ title, body, back, action: { label, run } });
}
