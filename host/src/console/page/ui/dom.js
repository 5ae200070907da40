// Builds elements. Every string passes through `visible` and becomes a text node, so none can be markup.

import { visible } from "./visible.js";

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * A function is set as a handler, such as `onclick`. An attribute that is false or null is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Children} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @param {Children} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, visible(String(value)));
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
export function nodesOf(child) {
  if (!child) return [];
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return [child instanceof Node ? child : document.createTextNode(visible(String(child)))];
}

/**
 * @param {Element} parent
 * @param {Children} children
 */
export function replace(parent, ...children) {
  parent.replaceChildren();
  fill(parent, {}, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

let lastId = 0;

export function newId() {
  lastId += 1;
  return `id-${lastId}`;
}
