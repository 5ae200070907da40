// Says how an action went, in a corner of the page and to a screen reader.

import { byId, el, replace } from "./dom.js";
import { icon } from "./icons.js";
import { prose } from "./text.js";

const SHORTEST_MS = 5000;
const MS_PER_CHARACTER = 50;

/**
 * Replaces the last outcome. A failure stays until it is dismissed.
 * @param {"good" | "bad"} tone
 * @param {string} message
 */
export function announce(tone, message) {
  const attributes = { type: "button", class: "button quiet square", "aria-label": "Dismiss" };
  const dismiss = el("button", attributes, icon("cross"));
  const outcome = el("div", { class: `outcome ${tone}` }, icon(tone), prose(message), dismiss);
  dismiss.addEventListener("click", () => outcome.remove());
  replace(byId("outcomes"), outcome);
  if (tone === "good") setTimeout(() => outcome.remove(), SHORTEST_MS + message.length * MS_PER_CHARACTER);
}
