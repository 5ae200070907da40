// The ways to show text that came from outside the page.

/** @import { Child } from "./dom.js" */
import { el } from "./dom.js";
import { visible } from "./visible.js";

/** A text with more hidden characters than this has them spelled out but not marked, to keep the page quick. */
const MOST_MARKS = 500;

/**
 * Keeps line breaks and tabs, and marks what was spelled out.
 * @param {string} text
 * @returns {Node[]}
 */
export function lines(text) {
  const shown = visible(text, "\n\t");
  const pieces = shown === text ? [shown] : shown.split(/((?:\\u\{[0-9a-f]+\})+)/);
  if (pieces.length > 2 * MOST_MARKS) return [document.createTextNode(shown)];
  return pieces.map((piece, index) => (index % 2 ? el("mark", {}, piece) : document.createTextNode(piece)));
}

/**
 * Toolbay's own sentences. Backticks surround commands and keys, and a line that quotes a plugin begins with a bar.
 * @param {string} text
 */
export function prose(text) {
  const pieces = text
    .split(/((?:^ *\|[^\n]*\n?)+)/m)
    .map((piece, index) => (index % 2 ? barred(piece) : withCode(piece)));
  return el("span", { class: "prose" }, pieces);
}

/** @param {string} text */
function withCode(text) {
  return text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? el("code", {}, piece) : lines(piece)));
}

/** @param {string} text */
function barred(text) {
  return el("samp", { class: "quotation" }, lines(text.replace(/^ *\| ?/gm, "").trimEnd()));
}

/**
 * A name that a plugin or a caller chose.
 * @param {string} name
 */
export function foreignName(name) {
  return el("bdi", { class: "name" }, name);
}

/**
 * A plugin's own words, set apart so that they cannot pass for Toolbay's.
 * @param {string} text
 */
export function quotation(text) {
  return el("blockquote", { class: "quotation", title: "The plugin's own words" }, lines(text.trim()));
}

/**
 * Data from a plugin or a caller, under a label of Toolbay's.
 * @param {string} label
 * @param {string} text
 */
export function excerpt(label, text) {
  return labelled(label, el("pre", { tabindex: 0, role: "group", "aria-label": label }, lines(text)));
}

/**
 * @param {string} label
 * @param {Child} content
 */
export function labelled(label, content) {
  return el("figure", { class: "excerpt" }, el("figcaption", {}, label), content);
}

/**
 * @param {string} label
 * @param {import("../types.js").Difference[]} differences
 */
export function difference(label, differences) {
  const rows = differences.map(({ change, line }) => {
    const sign = el("span", { class: "sign", role: "img", "aria-label": change }, change === "added" ? "+" : "−");
    return el("div", { class: change }, sign, el("span", {}, lines(line)));
  });
  return el("div", { class: "difference", role: "group", "aria-label": label }, rows);
}
