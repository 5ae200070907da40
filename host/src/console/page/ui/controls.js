// Buttons and labelled fields.

/** @import { Attributes, Child } from "./dom.js" */
import { messageOf } from "../api.js";
import { el, newId } from "./dom.js";
import { announce } from "./outcomes.js";

/**
 * Runs the work unless this control's last work is still running. The control is not disabled meanwhile, as that
 * would take its focus.
 * @param {Element} control
 * @param {() => unknown} work
 */
export async function whileBusy(control, work) {
  if (control.hasAttribute("aria-busy")) return;
  const running = work();
  if (!(running instanceof Promise)) return;
  control.setAttribute("aria-busy", "true");
  try {
    await running;
  } finally {
    control.removeAttribute("aria-busy");
  }
}

/**
 * @param {Child} label
 * @param {() => unknown} action If it fails, the reason is announced.
 * @param {Attributes} [attributes]
 */
export function button(label, action, attributes = {}) {
  /** @param {Event} event */
  function onclick(event) {
    const control = /** @type {Element} */ (event.currentTarget);
    if (control.ariaDisabled === "true") return;
    whileBusy(control, action).catch((error) => announce("bad", messageOf(error)));
  }
  const key = typeof label === "string" && label;
  return el("button", { type: "button", class: "button", "data-key": key, onclick, ...attributes }, label);
}

/**
 * @param {string} label
 * @param {boolean} isOn
 * @param {() => unknown} flip
 * @param {Attributes} [attributes]
 */
export function toggle(label, isOn, flip, attributes = {}) {
  return button(label, flip, { class: "switch", role: "switch", "aria-checked": String(isOn), ...attributes });
}

/**
 * @template {string} Value
 * @param {string} label
 * @param {[Value, string][]} choices
 * @param {Value} chosen
 * @param {(value: Value) => unknown} choose
 */
export function segments(label, choices, chosen, choose) {
  const buttons = choices.map(([value, text]) =>
    button(text, () => choose(value), { class: "segment", "aria-pressed": String(value === chosen) }),
  );
  return el("div", { class: "segments", role: "group", "aria-label": label }, buttons);
}

/**
 * @param {Child} label
 * @param {HTMLElement} control
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  control.id = newId();
  const description = hint ? el("div", { class: "hint", id: newId() }, hint) : null;
  if (description) control.setAttribute("aria-describedby", description.id);
  return el("div", { class: "field" }, el("label", { for: control.id }, label), control, description);
}

/** @param {Attributes} [attributes] */
export function textInput(attributes = {}) {
  return el("input", { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
}

/**
 * @param {HTMLInputElement} box
 * @param {Child} label
 */
export function checkboxLabel(box, label) {
  return el("label", { class: "checkbox" }, box, el("span", {}, label));
}

/** @param {[string, string][]} choices Each is a value and its text. */
export function options(choices) {
  return choices.map(([value, text]) => {
    const option = el("option", { "data-key": value }, text);
    // As an attribute given to `el`, the value would have its hidden characters spelled out, and match nothing.
    option.value = value;
    return option;
  });
}

/** @param {Element} parent */
export function clearSecrets(parent) {
  for (const input of parent.querySelectorAll("input")) {
    if (input.type === "password") input.value = "";
  }
}
