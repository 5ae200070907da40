// The Activity section: the charts, the filters, and one page of the records.

/** @import { Entry, State, View } from "../types.js" */
import { live, MOST_ENTRIES } from "../live.js";
import { link } from "../route.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { empty, heading, notice, waiting } from "../ui/parts.js";
import { patch } from "../ui/patch.js";
import { prose } from "../ui/text.js";
import { charts } from "./chart.js";
import { activityFilters } from "./filters.js";
import { entryRow } from "./rows.js";

const PAGE = 50;

/** @returns {View} */
export function activityView() {
  const filters = activityFilters(showNewest);
  const notices = el("div", { class: "view" });
  const plots = el("div", { class: "charts" });
  const bar = el("div", { class: "bar" });
  const list = el("div");
  const table = el("section", { class: "card", "aria-label": "Records" }, bar, list);
  const title = heading("Activity", "Calls as they happen, from every host of this folder.");
  /** @type {Set<number>} */
  const opened = new Set();
  /** @type {Entry[]} The records that the list shows, which lag behind while it is held. */
  let listed = [];
  let page = 0;

  /** New records would push the rows down, so they wait while the operator points at one or reads one. */
  function isHeld() {
    return page > 0 || opened.size > 0 || list.querySelector("li:hover, li :focus-visible") !== null;
  }

  function showNewest() {
    page = 0;
    opened.clear();
    listed = filters.apply(live.entries ?? []);
    draw();
  }

  function draw() {
    if (!live.state) return;
    const matching = filters.apply(live.entries ?? []);
    if (!isHeld()) {
      listed = matching;
      patch(notices, historyNotices(live.state));
    }
    filters.offerNames(live.entries ?? []);
    patch(plots, charts(matching, filters.periodMs()));
    patch(bar, barContent(matching));
    const context = { opened, history: live.state.history, redraw: draw };
    const rows = listed.slice(page * PAGE, (page + 1) * PAGE).map((entry) => entryRow(entry, context));
    patch(list, rows.length > 0 ? el("ul", { class: "rows" }, rows) : nothing());
  }

  /** @param {Entry[]} matching */
  function barContent(matching) {
    const newest = listed.reduce((most, entry) => Math.max(most, entry.serial), 0);
    const arrived = matching.filter((entry) => entry.serial > newest).length;
    const first = page * PAGE + 1;
    const last = Math.min(listed.length, (page + 1) * PAGE);
    const cut = live.entries?.length === MOST_ENTRIES ? " most recent" : "";
    const range =
      listed.length > 0 ? `${number(first)}–${number(last)} of ${number(listed.length)}${cut}` : "No records";
    return [
      el(
        "span",
        { class: "muted small range", tabindex: -1 },
        range,
        arrived > 0 && ". The list holds still while you point or read.",
      ),
      arrived > 0 && button(`Show ${number(arrived)} new`, catchUp, { class: "button primary", "data-key": "new" }),
      button("Newer", () => turn(-1), { "aria-disabled": page === 0 && "true" }),
      button("Older", () => turn(1), { "aria-disabled": last === listed.length && "true" }),
    ];
  }

  /** The button that asks for this goes away, so the focus moves to its neighbour first. */
  function catchUp() {
    bar.querySelector("span")?.focus();
    showNewest();
  }

  /** @param {number} step */
  function turn(step) {
    page += step;
    opened.clear();
    draw();
  }

  function nothing() {
    if (!live.entries && !live.historyProblem) return waiting("Reading the history…");
    if (live.entries?.length) {
      return empty(
        "search",
        "Nothing matches",
        "No record fits these filters.",
        button("Clear filters", filters.clear),
      );
    }
    const advice = prose(
      "Calls appear here as they happen. Connect a client with `toolbay connect`, or make one yourself.",
    );
    return empty("activity", "No calls yet", advice, el("a", { class: "button", href: link("try") }, "Try a tool"));
  }

  const node = el("div", { class: "view" }, title, notices, plots, filters.node, table);
  return { node, enter: showNewest, update: draw };
}

/** @param {State} state */
function historyNotices({ history, settings_file }) {
  const advice = [
    prose("To record calls, set `enabled = true` under `[server.history]` in "),
    el("code", {}, settings_file),
    ", and start the hosts again.",
  ];
  return [
    live.historyProblem && notice("bad", "The history cannot be read", prose(live.historyProblem)),
    !history.enabled && notice("info", "The history is off", advice),
  ];
}
