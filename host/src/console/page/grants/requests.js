// The parts of a review that take the operator's answers to a plugin's requests and options.

/** @import { GrantRequest, Option } from "../types.js" */
import { checkboxLabel, field, textInput } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { capitalized } from "../ui/format.js";
import { tag } from "../ui/parts.js";
import { foreignName, quotation } from "../ui/text.js";

const INPUTS = {
  folder: { label: "Folder on this machine", hint: "" },
  value: { label: "Value", hint: "The plugin can read it, so it is no place for a secret." },
  secret: { label: "Secret", hint: "It is kept on this machine, and never shown again." },
};

/** @param {GrantRequest[]} requests */
export function requestsForm(requests) {
  const rows = requests.map(requestRow);
  const hint =
    rows.length > 0 ? "Tick what you allow. Nothing is written until the next step." : "It asks for nothing.";
  const list =
    rows.length > 0 &&
    el(
      "ul",
      { class: "card rows" },
      rows.map((row) => row.node),
    );
  return {
    node: el("section", {}, el("h3", {}, "What it asks to do"), el("p", { class: "muted" }, hint), list),
    read: () => rows.flatMap((row) => row.read()),
  };
}

/** @param {GrantRequest} asked */
function requestRow({ request, text, reason, needs, granted, tried }) {
  const box = el("input", { type: "checkbox", checked: granted });
  const input = textInput({
    type: needs === "secret" ? "password" : "text",
    placeholder: granted && "Leave empty to keep it",
  });
  const entry = needs === "consent" ? null : field(INPUTS[needs].label, input, INPUTS[needs].hint);

  function followBox() {
    if (entry) entry.hidden = !box.checked;
    input.required = entry !== null && box.checked && !granted;
  }

  /** A request that is left out stays as it is. */
  function read() {
    if (!box.checked) return granted ? [{ request, answer: false }] : [];
    if (!entry) return granted ? [] : [{ request, answer: true }];
    return input.value ? [{ request, answer: input.value }] : [];
  }

  box.addEventListener("change", followBox);
  followBox();
  const label = checkboxLabel(box, [capitalized(text), " ", granted && tag("good", "Granted")]);
  const why = tried
    ? el("p", { class: "hint" }, "It did not ask for this. It tried while it ran, and was refused.")
    : reason && quotation(reason);
  return {
    node: el("li", { class: "request" }, label, (why || entry) && el("div", { class: "more" }, why, entry)),
    /** @type {() => { request: unknown, answer: boolean | string }[]} */
    read,
  };
}

/** @param {Option[]} options */
export function optionsForm(options) {
  const inputs = options.map((option) => ({ option, input: textInput({ placeholder: placeholderOf(option) }) }));
  const fields = inputs.map(({ option, input }) => {
    const isMissing = option.required && !option.is_set && option.default === null;
    const label = [foreignName(option.name), isMissing && el("span", { class: "aside" }, " required")];
    return field(label, input, option.description && quotation(option.description));
  });
  const typed = () => inputs.filter(({ input }) => input.value !== "");
  return {
    node: options.length > 0 && el("section", {}, el("h3", {}, "Options"), fields),
    read: () => Object.fromEntries(typed().map(({ option, input }) => [option.name, input.value])),
  };
}

/** @param {Option} option */
function placeholderOf(option) {
  if (option.is_set) return "Leave empty to keep it";
  return option.default === null ? "" : `Default: ${option.default}`;
}
