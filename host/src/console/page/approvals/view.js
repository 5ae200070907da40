// The Approvals section. A new call is added at the end, and a settled one keeps its place, so that no button moves.

/** @import { View } from "../types.js" */
import { link } from "../route.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { empty, heading, notice } from "../ui/parts.js";
import { patch } from "../ui/patch.js";
import { prose } from "../ui/text.js";
import { live } from "../live.js";
import { approvalCard } from "./card.js";

/** @returns {View} */
export function approvalsView() {
  /** @type {Map<string, ReturnType<typeof approvalCard>>} */
  const cards = new Map();
  const clear = button("Clear settled", clearSettled, { class: "button reserved" });
  const title = heading("Approvals", "Calls that wait for your decision, oldest first.", clear);
  const list = el("div", { class: "view" });
  const below = el("div", { class: "view" });

  function removeSettled() {
    for (const [id, card] of cards) {
      if (card.isWaiting()) continue;
      card.node.remove();
      cards.delete(id);
    }
  }

  function clearSettled() {
    removeSettled();
    title.querySelector("h1")?.focus();
    update();
  }

  function update() {
    const approvals = live.state?.approvals ?? [];
    const problem = live.state?.approvals_problem;
    const arrived = approvals.filter(({ id }) => !cards.has(id));
    for (const approval of arrived.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time))) {
      const card = approvalCard(approval, update);
      cards.set(approval.id, card);
      list.append(card.node);
    }
    const waitingIds = new Set(approvals.map(({ id }) => id));
    for (const [id, card] of cards) card.update(waitingIds.has(id));
    clear.classList.toggle(
      "reserved",
      [...cards.values()].every((card) => card.isWaiting()),
    );
    const trouble = approvals.length > 0 ? "Not all that waits is shown" : "The approvals cannot be read";
    patch(below, problem ? notice("warn", trouble, prose(problem)) : cards.size === 0 && nothing());
  }

  function enter() {
    const waitingIds = new Set(live.state?.approvals.map(({ id }) => id));
    for (const [id, card] of cards) card.update(waitingIds.has(id));
    removeSettled();
  }

  return { node: el("div", { class: "view" }, title, list, below), enter, update };
}

function nothing() {
  const advice =
    "A call of a tool that needs approval waits here until you decide. Choose such tools on a plugin's Tools tab.";
  const choose = el("a", { class: "button", href: link("plugins") }, "Go to plugins");
  return el("div", { class: "card" }, empty("approvals", "Nothing is waiting", advice, choose));
}
