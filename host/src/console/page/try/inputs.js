// The controls for single values. Each gives JSON text and never a number, so that a large integer keeps its digits.

/** @import { Schema } from "./schema.js" */
import { jsonProblem } from "../json.js";
import { options, textInput } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { shortened } from "../ui/format.js";
import { choicesOf, typeOf } from "./schema.js";

/**
 * @typedef {object} Input
 * @property {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control
 * @property {string} kind What it takes, in a word or two.
 * @property {() => string} json
 * @property {() => string | null} problem
 */

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const INTEGER = /^-?(0|[1-9]\d*)$/;

/**
 * @param {Schema} schema
 * @param {boolean} isRequired
 * @returns {Input}
 */
export function inputFor(schema, isRequired) {
  const type = typeOf(schema);
  const choices = choicesOf(schema);
  const placeholder = schema.default == null ? "" : `Default: ${wordFor(schema.default)}`;
  if (choices.length > 0) return choiceInput(choices, "choice", placeholder, isRequired);
  if (type === "boolean") return choiceInput([true, false], type, placeholder, isRequired);
  if (type === "integer" || type === "number") return numberInput(type, placeholder);
  if (type === "string") return stringInput(schema, placeholder);
  return jsonInput(type, placeholder);
}

/** @param {unknown} value */
function wordFor(value) {
  return shortened(typeof value === "string" && value !== "" ? value : JSON.stringify(value), 80);
}

/**
 * @param {unknown[]} values
 * @param {string} kind
 * @param {string} placeholder
 * @param {boolean} isRequired
 * @returns {Input}
 */
function choiceInput(values, kind, placeholder, isRequired) {
  /** @type {[string, string][]} */
  const choices = values.map((value, index) => [String(index), wordFor(value)]);
  const control = el("select", {}, options([["", isRequired ? "Choose…" : placeholder || "Not set"], ...choices]));
  const json = () => JSON.stringify(values[Number(control.value)]);
  return { control, kind, json, problem: () => (control.value ? null : "Choose one.") };
}

/**
 * @param {"integer" | "number"} kind
 * @param {string} placeholder
 * @returns {Input}
 */
function numberInput(kind, placeholder) {
  const control = textInput({ placeholder });
  const json = () => control.value.trim();
  const pattern = kind === "integer" ? INTEGER : NUMBER;
  const advice = kind === "integer" ? "Enter a whole number, such as 42." : "Enter a number, such as 0.5.";
  return { control, kind, json, problem: () => (pattern.test(json()) ? null : advice) };
}

/**
 * @param {Schema} schema
 * @param {string} placeholder
 * @returns {Input}
 */
function stringInput(schema, placeholder) {
  const isSecret = schema.format === "password" || schema.writeOnly === true;
  const control = isSecret ? textInput({ type: "password" }) : growingText(placeholder);
  const kind = typeof schema.format === "string" ? `text, ${shortened(schema.format, 24)}` : "text";
  return { control, kind, json: () => JSON.stringify(control.value), problem: () => null };
}

/**
 * Most strings are one line, so Enter sends the form as it does in an input. Shift and Enter begins a new line.
 * @param {string} placeholder
 */
function growingText(placeholder) {
  const control = el("textarea", { rows: 1, spellcheck: "false", placeholder });
  control.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    control.form?.requestSubmit();
  });
  return control;
}

/**
 * @param {string} type
 * @param {string} placeholder
 * @returns {Input}
 */
export function jsonInput(type, placeholder) {
  const example = type === "array" ? '["one", "two"]' : type === "object" && '{"key": "value"}';
  const control = el("textarea", { class: "code", rows: 3, spellcheck: "false", placeholder: placeholder || example });
  const json = () => control.value.trim();
  const problem = () => (json() ? jsonProblem(json()) : "Enter a value, as JSON.");
  return { control, kind: example ? `${type}, as JSON` : "JSON", json, problem };
}
