// A tool's arguments, as a form or as JSON text.

import { clearSecrets, segments } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { patch } from "../ui/patch.js";
import { objectFields, single } from "./fields.js";
import { jsonInput } from "./inputs.js";
import { flattened, propertiesOf } from "./schema.js";

const MOST_FIELDS = 200;

/** @type {["form" | "json", string][]} */
const MODES = [
  ["form", "Form"],
  ["json", "JSON"],
];

/** @param {unknown} root The tool's input schema. */
export function argumentsEditor(root) {
  const schema = flattened(root, root);
  const form = objectFields(schema, { root, within: [], budget: { left: MOST_FIELDS } });
  const text = jsonInput("object", "");
  const raw = single("arguments", text, true, null);
  const modes = el("div");
  const node = el(
    "div",
    { class: "fields" },
    el("div", { class: "setting" }, el("h3", {}, "Arguments"), modes),
    form.node,
    raw.node,
  );
  let current = "form";
  let lastCopy = "";

  /** A field drops its complaint on input. One that is no longer sent would otherwise keep it. */
  function clearComplaints() {
    for (const control of node.querySelectorAll("[aria-invalid]")) control.dispatchEvent(new Event("input"));
  }

  /** JSON that was edited by hand is kept, unless the form has changed since it was last copied. */
  function copyForm() {
    clearSecrets(form.node);
    const json = form.read() ?? (lastCopy || "{}");
    if (json !== lastCopy) text.control.value = json;
    lastCopy = json;
  }

  /** @param {"form" | "json"} mode */
  function choose(mode) {
    if (mode === "json") copyForm();
    current = mode;
    form.node.hidden = mode !== "form";
    raw.node.hidden = mode !== "json";
    patch(modes, segments("Edit as", MODES, mode, choose));
  }

  /** Gives JSON text, or moves to the first field that is wrong and gives null. */
  function read() {
    clearComplaints();
    const json = current === "form" ? form.read() : raw.read();
    /** @type {HTMLElement | null} */ (node.querySelector("[aria-invalid]"))?.focus();
    return json;
  }

  if (propertiesOf(schema).length === 0) {
    form.node.append(el("p", { class: "muted" }, "Its schema names no arguments. To send some anyway, choose JSON."));
  }
  choose("form");
  return { node, read };
}
