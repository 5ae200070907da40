// Small pieces that several sections show.

/** @import { Child, Children } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
import { el } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {"good" | "info" | "warn" | "bad"} Tone */

/**
 * @param {string} title
 * @param {string} summary
 * @param {Children} actions
 */
export function heading(title, summary, ...actions) {
  const words = el("div", {}, el("h1", { tabindex: -1 }, title), el("p", { class: "muted" }, summary));
  return el("header", { class: "heading" }, words, el("div", { class: "buttons" }, actions));
}

/**
 * @param {string} title
 * @param {Children} content
 */
export function card(title, ...content) {
  return el("section", { class: "card padded", "data-key": title, "aria-label": title }, el("h2", {}, title), content);
}

/**
 * @param {Tone} tone
 * @param {string} title
 * @param {Child} [body]
 * @param {Children} actions
 */
export function notice(tone, title, body, ...actions) {
  const words = el("div", { class: "words" }, el("strong", {}, title), body && el("div", {}, body));
  const buttons = actions.some(Boolean) && el("div", { class: "buttons" }, actions);
  return el("div", { class: `notice ${tone}`, "data-key": title }, icon(tone), words, buttons);
}

/**
 * @param {Tone | "plain"} tone
 * @param {string} text
 */
export function tag(tone, text) {
  return el("span", { class: `tag ${tone}` }, text);
}

/**
 * @param {IconName} picture
 * @param {string} title
 * @param {Child} advice
 * @param {Children} actions
 */
export function empty(picture, title, advice, ...actions) {
  const buttons = actions.some(Boolean) && el("div", { class: "buttons" }, actions);
  const tile = el("span", { class: "tile" }, icon(picture));
  return el("div", { class: "empty" }, tile, el("h2", {}, title), el("p", { class: "muted" }, advice), buttons);
}

/** @param {string} text */
export function waiting(text) {
  return el("p", { class: "waiting", role: "status" }, el("span", { class: "spinner" }), text);
}

/** @param {[string, Child][]} rows A row with no value is left out. */
export function facts(rows) {
  const known = rows.filter(([, value]) => value);
  const items = known.map(([term, value]) => el("div", { "data-key": term }, el("dt", {}, term), el("dd", {}, value)));
  return el("dl", { class: "facts" }, items);
}

/**
 * @param {IconName} mark
 * @param {Tone | "plain"} tone
 * @param {Child[]} items
 */
export function markedList(mark, tone, items) {
  const rows = items.map((item) => el("li", {}, icon(mark), el("span", {}, item)));
  return el("ul", { class: `marked ${tone}` }, rows);
}
