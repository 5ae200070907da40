// The controls that choose which records the list and the chart show.

/** @import { Entry } from "../types.js" */
import { field, options, textInput } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { shortened } from "../ui/format.js";
import { patch } from "../ui/patch.js";

const MINUTE = 60_000;

/** @type {Record<string, { text: string, fits: (entry: Entry) => boolean }>} */
const KINDS = {
  all: { text: "Everything", fits: () => true },
  calls: { text: "Calls", fits: (entry) => entry.type === "call" || entry.type === "unlisted" },
  errors: { text: "Errors", fits: (entry) => errorsIn(entry) > 0 },
  denials: { text: "Denials", fits: (entry) => entry.type === "call" && entry.denials.length > 0 },
  approvals: { text: "Approvals", fits: (entry) => entry.type === "approval" },
  changes: { text: "Changes", fits: (entry) => entry.type === "change" },
  signIns: { text: "Failed sign-ins", fits: (entry) => entry.type === "sign_in" },
};

/** @type {[string, string][]} */
const PERIODS = [
  ["", "All recorded"],
  [String(15 * MINUTE), "Last 15 minutes"],
  [String(60 * MINUTE), "Last hour"],
  [String(24 * 60 * MINUTE), "Last 24 hours"],
];

/** @type {WeakMap<Entry, string>} */
const searchTexts = new WeakMap();

/** @param {Entry} entry */
export function errorsIn(entry) {
  if (entry.type === "unlisted") return entry.failed;
  return entry.type === "call" && ["error", "fault", "refused"].includes(entry.outcome) ? 1 : 0;
}

/** @param {() => void} onChange */
export function activityFilters(onChange) {
  const search = textInput({ type: "search", placeholder: "Tool, origin or message" });
  const kind = el("select", {}, options(Object.entries(KINDS).map(([value, { text }]) => [value, text])));
  const plugin = el("select");
  const caller = el("select");
  const period = el("select", {}, options(PERIODS));
  const fields = [
    field("Search", search),
    field("Show", kind),
    field("Plugin", plugin),
    field("Caller", caller),
    field("Period", period),
  ];

  return {
    node: el("div", { class: "filters", role: "search", oninput: onChange }, fields),

    periodMs: () => Number(period.value),

    /** @param {Entry[]} entries */
    offerNames(entries) {
      offer(
        plugin,
        "All plugins",
        entries.map((entry) => ("plugin" in entry ? entry.plugin : "")),
      );
      offer(
        caller,
        "All callers",
        entries.map((entry) => ("caller" in entry ? entry.caller : "")),
      );
    },

    /** @param {Entry[]} entries */
    apply(entries) {
      const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
      const since = period.value ? Date.now() - Number(period.value) : -Infinity;
      const wanted = { kind: KINDS[kind.value], plugin: plugin.value, caller: caller.value };
      return entries.filter(
        (entry) =>
          entry.at >= since &&
          wanted.kind?.fits(entry) &&
          (!wanted.plugin || ("plugin" in entry && entry.plugin === wanted.plugin)) &&
          (!wanted.caller || ("caller" in entry && entry.caller === wanted.caller)) &&
          words.every((word) => searchText(entry).includes(word)),
      );
    },

    clear() {
      for (const select of [kind, plugin, caller, period]) select.selectedIndex = 0;
      search.value = "";
      search.focus();
      onChange();
    },
  };
}

/**
 * @param {HTMLSelectElement} select
 * @param {string} everyone
 * @param {string[]} names
 */
function offer(select, everyone, names) {
  // The chosen name stays, even once its last record has gone.
  const known = [...new Set([select.value, ...names])].filter(Boolean).sort();
  /** @type {[string, string][]} */
  const choices = known.map((name) => [name, shortened(name, 60)]);
  patch(select, options([["", everyone], ...choices]));
}

/** @param {Entry} entry */
function searchText(entry) {
  let text = searchTexts.get(entry);
  if (text === undefined) {
    const denials = entry.type === "call" ? entry.denials.map((denial) => denial.text) : [];
    const values = Object.values({ ...entry, digest: null, time: null }).flat();
    text = [...values.filter((value) => typeof value === "string"), ...denials].join("\n").toLowerCase();
    searchTexts.set(entry, text);
  }
  return text;
}
