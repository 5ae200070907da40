// A field for each part of a schema. An optional field that is left empty is not sent.

/** @import { Schema } from "./schema.js" */
/** @import { Input } from "./inputs.js" */
import { button, field } from "../ui/controls.js";
import { el, newId, replace } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { foreignName, quotation } from "../ui/text.js";
import { inputFor } from "./inputs.js";
import { choicesOf, flattened, listOf, propertiesOf, typeOf } from "./schema.js";

/**
 * @typedef {object} Field
 * @property {HTMLElement} node
 * @property {boolean} isRequired
 * @property {() => boolean} isEmpty
 * @property {() => string | null} read Gives JSON text, or shows what is wrong and gives null.
 */

/**
 * @typedef {object} Scope
 * @property {unknown} root
 * @property {unknown[]} within The schemas of the enclosing fields, by which a recursive schema is recognized.
 * @property {{ left: number }} budget How many more fields there may be before each object is typed as JSON.
 */

const DEEPEST = 4;

/**
 * @param {string} name
 * @param {unknown} written
 * @param {boolean} isRequired
 * @param {Scope} scope
 * @returns {Field}
 */
function fieldFor(name, written, isRequired, scope) {
  const schema = flattened(written, scope.root);
  const inner = { ...scope, within: [...scope.within, written] };
  const isRecursive = propertiesOf(schema).some(([, member]) => inner.within.includes(member));
  const canNest = !isRecursive && scope.within.length < DEEPEST && choicesOf(schema).length === 0;
  const members = propertiesOf(schema).length;
  scope.budget.left -= 1;
  if (canNest && typeOf(schema) === "object" && members > 0 && members <= scope.budget.left) {
    return grouped(name, "object", schema, { ...objectFields(schema, inner), isRequired });
  }
  if (canNest && typeOf(schema) === "array" && !schema.prefixItems && typeOf(flattened(schema.items, scope.root))) {
    return grouped(name, "list", schema, { ...listFields(name, schema, inner), isRequired });
  }
  return single(name, inputFor(schema, isRequired), isRequired, descriptionOf(schema));
}

/**
 * @param {string} name
 * @param {Input} input
 * @param {boolean} isRequired
 * @param {HTMLElement | null} description
 * @returns {Field}
 */
export function single(name, input, isRequired, description) {
  const { control } = input;
  const complaint = el("p", { class: "complaint", id: newId() });
  const node = field(labelFor(name, input.kind, isRequired), control, description);
  control.after(complaint);
  control.setAttribute("aria-describedby", `${complaint.id} ${control.getAttribute("aria-describedby") ?? ""}`);

  /** @param {string | null} problem */
  function complain(problem) {
    replace(complaint, problem);
    control.ariaInvalid = problem && "true";
  }

  function read() {
    const problem = input.problem();
    complain(problem);
    return problem ? null : input.json();
  }

  control.addEventListener("input", () => complain(null));
  return { node, isRequired, isEmpty: () => control.value === "", read };
}

/**
 * @param {Schema} schema
 * @param {Scope} scope
 */
export function objectFields(schema, scope) {
  const required = listOf(schema.required);
  const members = propertiesOf(schema).map(([name, written]) => ({
    name,
    ...fieldFor(name, written, required.includes(name), scope),
  }));
  function read() {
    const sent = members.filter((member) => member.isRequired || !member.isEmpty());
    const texts = sent.map((member) => {
      const json = member.read();
      return json === null ? null : `${JSON.stringify(member.name)}: ${json}`;
    });
    return enclosed("{", texts, "}");
  }
  // Required members come first, since a server may list its properties by the alphabet.
  const ordered = members.toSorted((a, b) => Number(b.isRequired) - Number(a.isRequired));
  const node = el(
    "div",
    { class: "fields" },
    ordered.map((member) => member.node),
  );
  return { node, isEmpty: () => members.every((member) => member.isEmpty()), read };
}

/**
 * @param {string} name
 * @param {Schema} schema
 * @param {Scope} scope
 */
function listFields(name, schema, scope) {
  /** @type {Set<Field>} */
  const items = new Set();
  const more = button([icon("add"), "Add item"], add, { "aria-label": `Add item to ${name}` });
  const end = el("div", {}, more);

  function add() {
    const item = fieldFor(`${name} item`, schema.items, true, scope);
    function remove() {
      items.delete(item);
      row.remove();
      more.focus();
    }
    const discard = button(icon("cross"), remove, { class: "button quiet square", "aria-label": "Remove this item" });
    const row = el("div", { class: "item" }, item.node, discard);
    items.add(item);
    end.before(row);
    /** @type {HTMLElement | null} */ (row.querySelector("input, textarea, select"))?.focus();
  }

  const read = () =>
    enclosed(
      "[",
      Array.from(items, (item) => item.read()),
      "]",
    );
  return { node: el("div", { class: "fields" }, end), isEmpty: () => items.size === 0, read };
}

/**
 * @param {string} name
 * @param {string} kind
 * @param {Schema} schema
 * @param {Field} content
 */
function grouped(name, kind, schema, content) {
  const legend = el("legend", {}, labelFor(name, kind, content.isRequired));
  return { ...content, node: el("fieldset", {}, legend, descriptionOf(schema), content.node) };
}

/**
 * @param {string} name
 * @param {string} kind
 * @param {boolean} isRequired
 */
function labelFor(name, kind, isRequired) {
  return [foreignName(name), " ", el("span", { class: "aside" }, isRequired ? `${kind} · required` : kind)];
}

/** @param {Schema} schema */
function descriptionOf({ description }) {
  return typeof description === "string" && description ? quotation(description) : null;
}

/**
 * @param {string} open
 * @param {(string | null)[]} texts
 * @param {string} close
 */
function enclosed(open, texts, close) {
  if (texts.includes(null)) return null;
  if (texts.length === 0) return open + close;
  return `${open}\n  ${texts.join(",\n").replaceAll("\n", "\n  ")}\n${close}`;
}
