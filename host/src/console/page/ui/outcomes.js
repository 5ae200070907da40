// Says how an action went, in a corner of the page and to a screen reader.

import { byId, el, replace } from "./dom.js";
import { icon } from "./icons.js";
import { prose } from "./text.js";

const SHORTEST_MS = 5000;
const MS_PER_CHARACTER = 50;

/**
 * Replaces the last outcome. By default only a success of one line goes by itself.
 * @param {"good" | "bad"} tone
 * @param {string} message
 * @param {boolean} [isLasting] Whether it stays until it is dismissed.
 */
export function announce(tone, message, isLasting = tone === "bad" || message.includes("\n")) {
  const outcome = el("div", { class: `outcome ${tone}` }, icon(tone), prose(message));
  replace(byId("outcomes"), outcome);
  if (!isLasting) {
    // It has no button, since a click that came just too late would land on whatever is beneath it.
    setTimeout(() => outcome.remove(), SHORTEST_MS + message.length * MS_PER_CHARACTER);
    return;
  }
  const attributes = { type: "button", class: "button quiet square", "aria-label": "Dismiss" };
  outcome.append(el("button", { ...attributes, onclick: () => outcome.remove() }, icon("cross")));
}
