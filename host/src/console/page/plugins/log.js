// What a plugin has printed lately.

/** @import { Details } from "./view.js" */
import { el } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { empty, notice, waiting } from "../ui/parts.js";
import { labelled, lines, prose } from "../ui/text.js";

/** @param {Details} details */
export function logTab({ lines: logged, problem }) {
  if (problem) return notice("bad", "Its log cannot be read", prose(problem));
  if (!logged) return waiting("Reading its log…");
  if (logged.length === 0) {
    const advice = "What it prints or logs appears here as it happens. Call one of its tools to see some.";
    return el("div", { class: "card" }, empty("process", "Nothing logged yet", advice));
  }
  const rows = logged.map(({ time, text }) =>
    el("div", { "data-key": time }, el("time", {}, clock(Date.parse(time))), el("span", {}, lines(text))),
  );
  const log = el("div", { class: "log", role: "group", "aria-label": "Log", tabindex: 0 }, rows);
  return labelled("The plugin's own output, newest last", log);
}

/**
 * Keeps the log's end in sight through a redraw, unless the operator has scrolled up to read.
 * @param {Element} view
 * @param {() => void} draw
 */
export function followLog(view, draw) {
  const before = view.querySelector(".log");
  const wasAtEnd = !before || before.scrollHeight - before.scrollTop - before.clientHeight < 4;
  draw();
  const after = view.querySelector(".log");
  if (after && wasAtEnd) after.scrollTop = after.scrollHeight;
}
