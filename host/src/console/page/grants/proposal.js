// The last step before a grant: exactly what would be written.

/** @import { Outcome, Proposal } from "../types.js" */
/** @import { Dialog } from "../ui/dialog.js" */
import { post } from "../api.js";
import { live, refresh } from "../live.js";
import { el } from "../ui/dom.js";
import { markedList, notice } from "../ui/parts.js";
import { difference, prose } from "../ui/text.js";

/**
 * @param {Dialog} dialog
 * @param {Proposal} proposal
 * @param {{ title: string, label: string, back?: () => void, onWritten: (outcome: Outcome) => void }} step
 */
export function showProposal(dialog, proposal, { title, label, back, onWritten }) {
  const { token, name, granted, declined, warnings, edit } = proposal;
  // A proposal lists all that the plugin would have, among which the one new grant is easy to miss.
  const before = live.state?.plugins.find((plugin) => plugin.name === name)?.granted ?? [];
  const added = granted.filter((grant) => !before.includes(grant));
  const kept = granted.filter((grant) => before.includes(grant));
  const lost = before.filter((grant) => !granted.includes(grant));
  const cautions = warnings.map((warning) => el("p", {}, prose(warning)));
  const lines =
    edit.length > 0 ? difference("The change to toolbay.toml", edit) : el("p", { class: "muted" }, "No line changes.");
  const body = [
    warnings.length > 0 && notice("warn", "Before you agree", cautions),
    group("Newly granted", "check", "good", "It may", added),
    group("Taken away", "cross", "bad", "It may no longer", lost),
    el("section", {}, el("h3", {}, "The change to toolbay.toml"), lines),
    group("Granted already", "check", "plain", "It may", kept),
    group("Not granted", "blocked", "plain", "It may not", declined),
  ];

  async function run() {
    const outcome = await post("commit", { token });
    await refresh();
    onWritten(outcome);
  }
  dialog.show({ title, body, back, action: { label, run } });
}

/**
 * @param {string} title
 * @param {import("../ui/icons.js").IconName} mark
 * @param {"good" | "bad" | "plain"} tone
 * @param {string} opening The words that each phrase completes.
 * @param {string[]} phrases
 */
function group(title, mark, tone, opening, phrases) {
  const sentences = phrases.map((phrase) => `${opening} ${phrase}`);
  return (
    phrases.length > 0 && el("section", { "aria-label": title }, el("h3", {}, title), markedList(mark, tone, sentences))
  );
}
