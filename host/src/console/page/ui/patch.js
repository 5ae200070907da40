// Brings what is shown up to date in place, so that a poll keeps focus, selections, scrolling and typed text.

/** @import { Child } from "./dom.js" */
import { nodesOf } from "./dom.js";

const HANDLERS = ["onclick", "oninput"];
/** These attributes follow from what the operator has done, and not from the data. */
const OPERATORS_OWN = new Set(["open", "aria-busy"]);

/**
 * Makes the parent's children like the wanted ones. A handler must use its event's target, since the element that it
 * was built with may be thrown away.
 * @param {Element} parent
 * @param {Child} wanted
 */
export function patch(parent, wanted) {
  const shown = identified([...parent.childNodes]);
  const fresh = identified(nodesOf(wanted));
  // Removing comes first so that no kept node has to move, which would take its focus.
  for (const [identity, node] of shown) {
    if (!fresh.has(identity)) parent.removeChild(node);
  }
  let place = parent.firstChild;
  for (const [identity, model] of fresh) {
    const node = shown.get(identity) ?? model;
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
    if (node !== model) conform(node, model);
  }
}

/**
 * A node is known by its `data-key`, or else by its tag and first class, and by its turn among those alike.
 * @param {Node[]} nodes
 */
function identified(nodes) {
  /** @type {Map<string, number>} */
  const turns = new Map();
  /** @type {Map<string, Node>} */
  const byIdentity = new Map();
  for (const node of nodes) {
    const key = node instanceof Element ? (node.getAttribute("data-key") ?? node.classList[0]) : "";
    const kind = `${node.nodeName} ${key}`;
    const turn = (turns.get(kind) ?? 0) + 1;
    turns.set(kind, turn);
    byIdentity.set(`${turn} ${kind}`, node);
  }
  return byIdentity;
}

/**
 * @param {Node} node
 * @param {Node} model
 */
function conform(node, model) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name) && !OPERATORS_OWN.has(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value && !OPERATORS_OWN.has(name)) node.setAttribute(name, value);
  }
  for (const name of HANDLERS) Reflect.set(node, name, Reflect.get(model, name));
  patch(node, [...model.childNodes]);
}
