// One record of the history as a row, which opens to show the rest of it.

/** @import { Call, Denial, Entry, State } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Tone } from "../ui/parts.js" */
import { allowDenial } from "../grants/allow.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { capitalized, clock, counted, duration, number, sentence, shortened } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { facts, tag } from "../ui/parts.js";
import { excerpt, foreignName, prose } from "../ui/text.js";

/** @type {Record<string, [Tone | "plain", string]>} */
const OUTCOMES = {
  ok: ["good", "OK"],
  error: ["bad", "Error"],
  fault: ["bad", "Fault"],
  refused: ["bad", "Refused"],
  asked: ["info", "Asked"],
  task: ["info", "Task"],
  cancelled: ["plain", "Cancelled"],
  requested: ["warn", "Held"],
  approved: ["good", "Approved"],
  denied: ["bad", "Denied"],
};

/** @type {Record<string, string>} */
const CHANGES = {
  install: "was installed",
  grant: "was reviewed and granted",
  revoke: "lost its grants",
  remove: "was removed",
  rollback: "was rolled back",
  configure: "had a setting changed",
  publish: "was published",
};

/** @type {Map<string, number>} When each remedy was allowed here. A later denial shows that it was taken away again. */
const allowedAt = new Map();

/**
 * @typedef {object} RowContext
 * @property {Set<number>} opened The serials of the open rows.
 * @property {State["history"]} history
 * @property {() => void} redraw
 */

/**
 * @param {Entry} entry
 * @param {RowContext} context
 */
export function entryRow(entry, context) {
  const isOpen = context.opened.has(entry.serial);
  function flip() {
    if (!context.opened.delete(entry.serial)) context.opened.add(entry.serial);
    context.redraw();
  }
  const { mark, what, who, time } = summaryOf(entry);
  const cells = [
    el("time", {}, clock(entry.at)),
    el("span", { class: "mark" }, mark),
    el("span", { class: "what" }, what),
    el("span", { class: "who" }, who && foreignName(who)),
    el("span", { class: "took" }, time),
    icon("next"),
  ];
  return el(
    "li",
    { "data-key": entry.serial },
    button(cells, flip, { class: "entry", "aria-expanded": String(isOpen) }),
    entry.type === "call" && entry.denials.map((denial) => denialRow(entry, denial, context)),
    isOpen && el("div", { class: "entry-details" }, detailsOf(entry, context.history)),
  );
}

/**
 * @param {Entry} entry
 * @returns {{ mark: Child, what: Child, who?: string, time?: string }}
 */
function summaryOf(entry) {
  if (entry.type === "sign_in") return { mark: tag("bad", "Sign-in"), what: counted(entry.count, "failed sign-in") };
  const plugin = el("strong", {}, entry.plugin);
  if (entry.type === "change") {
    const note = entry.action === "configure" && el("span", { class: "note" }, shortened(entry.details[0] ?? "", 120));
    const what = [plugin, " ", CHANGES[entry.action] ?? entry.action, note];
    return { mark: tag("info", "Change"), what, who: entry.by };
  }
  const target = [plugin, " ", foreignName(shortened(entry.tool, 120))];
  if (entry.type === "approval") return { mark: outcomeTag(entry.action), what: target, who: entry.by ?? entry.caller };
  if (entry.type === "unlisted") {
    const note = `${counted(entry.count, "call")} counted but not listed, of which ${number(entry.failed)} failed`;
    const what = [target, el("span", { class: "note" }, note)];
    return { mark: tag("plain", "Unlisted"), what, who: entry.caller, time: duration(entry.duration_ms / entry.count) };
  }
  const what = [target, entry.kind !== "tool" && el("span", { class: "muted" }, ` ${entry.kind}`)];
  return { mark: outcomeTag(entry.outcome), what, who: entry.caller, time: duration(entry.duration_ms) };
}

/** @param {string} outcome */
function outcomeTag(outcome) {
  const [tone, text] = OUTCOMES[outcome] ?? ["plain", outcome];
  return tag(tone, text);
}

/**
 * @param {Call & Entry} call
 * @param {Denial} denial
 * @param {RowContext} context
 */
function denialRow(call, denial, { redraw }) {
  const key = JSON.stringify([call.plugin, denial.remedy]);
  const isAllowed = call.at <= (allowedAt.get(key) ?? -Infinity);
  function onAllowed() {
    allowedAt.set(key, Date.now());
    redraw();
  }
  const attributes = { "data-key": "allow", "aria-disabled": isAllowed && "true" };
  const allow = button(isAllowed ? "Allowed" : "Allow…", () => allowDenial(call, denial, onAllowed), attributes);
  return el("div", { class: "denial" }, icon("blocked"), prose(sentence(denial.text)), denial.remedy !== null && allow);
}

/**
 * @param {Entry} entry
 * @param {State["history"]} history
 */
function detailsOf(entry, history) {
  /** @type {[string, Child]} */
  const when = ["Time", new Date(entry.at).toLocaleString()];
  if (entry.type === "sign_in") return facts([when, ["Reason", prose(entry.reason)]]);
  if (entry.type === "change") {
    const details = entry.details.map((detail) => el("p", {}, prose(sentence(detail))));
    return facts([when, ["By", foreignName(entry.by)], ["Details", details.length > 0 && details]]);
  }
  /** @type {[string, Child]} */
  const caller = ["Caller", foreignName(entry.caller)];
  if (entry.type === "approval") {
    return facts([
      when,
      caller,
      ["Decided by", entry.by && foreignName(entry.by)],
      ["Approval", foreignName(entry.approval)],
    ]);
  }
  if (entry.type === "unlisted") {
    const why = "These calls came too fast to be listed one by one. The charts include them.";
    return facts([when, caller, ["Time in all", duration(entry.duration_ms)], ["Why", why]]);
  }
  const origins = entry.origins.length > 0 && el("div", { class: "names" }, entry.origins.map(foreignName));
  const unkept = [!history.arguments && "arguments", !history.results && "results"].filter(Boolean).join(" or ");
  return [
    facts([
      when,
      caller,
      [capitalized(entry.kind), foreignName(entry.tool)],
      ["Reached", origins],
      ["Call", foreignName(entry.id)],
      ["Within call", entry.parent && foreignName(entry.parent)],
    ]),
    entry.failure && excerpt("Failure, which may quote the caller", entry.failure),
    entry.arguments !== undefined && excerpt("Arguments, from the caller", entry.arguments),
    entry.result !== undefined && excerpt("Result, from the plugin", entry.result),
    unkept &&
      el(
        "p",
        { class: "hint" },
        prose(`The history keeps no ${unkept}. \`[server.history]\` in the settings can turn that on.`),
      ),
  ];
}
