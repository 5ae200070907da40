// Grants that a plugin does not ask for. An existing server often needs some, since it has no way to ask.

import { button, field, options, textInput } from "../ui/controls.js";
import { el, replace } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @type {Record<string, { text: string, name: string, example: string, value?: string }>} */
const KINDS = {
  net: { text: "Reach an origin", name: "Origin", example: "https://api.example.com" },
  tcp: { text: "Connect by TCP", name: "Host and port", example: "db.example.com:5432" },
  calls: { text: "Call other tools", name: "Plugin, or plugin.tool", example: "files" },
  read: { text: "Read a folder", name: "Path that it sees", example: "/notes", value: "Folder on this machine" },
  write: { text: "Write to a folder", name: "Path that it sees", example: "/out", value: "Folder on this machine" },
  env: { text: "Have a variable", name: "Variable", example: "LANGUAGE", value: "Value" },
  reveal: { text: "See a secret", name: "Variable", example: "API_KEY", value: "Secret" },
};

export function additionsForm() {
  /** @type {Set<ReturnType<typeof additionRow>>} */
  const rows = new Set();
  const list = el("div", { class: "additions" });
  const more = button([icon("add"), "Add a grant that it does not ask for"], add, { class: "button quiet" });

  function add() {
    const row = additionRow(() => {
      rows.delete(row);
      row.node.remove();
      more.focus();
    });
    rows.add(row);
    list.append(row.node);
    row.node.querySelector("select")?.focus();
  }

  return { node: el("section", {}, list, el("div", {}, more)), read: () => Array.from(rows, (row) => row.read()) };
}

/** @param {() => void} remove */
function additionRow(remove) {
  const kind = el("select", {}, options(Object.entries(KINDS).map(([value, { text }]) => [value, text])));
  const inputs = el("div", { class: "inputs" });
  let name = textInput();
  let value = textInput();

  // The inputs are made anew for each kind, so that a typed secret can never turn into a visible value.
  function followKind() {
    const words = KINDS[kind.value];
    value.value = "";
    name = textInput({ required: true, placeholder: words?.example });
    value = textInput({ required: kind.value !== "env", type: kind.value === "reveal" ? "password" : "text" });
    replace(inputs, field(words?.name, name), words?.value && field(words.value, value));
  }

  kind.addEventListener("change", followKind);
  followKind();
  const discard = button(icon("cross"), remove, { class: "button quiet square", "aria-label": "Remove this grant" });
  return {
    node: el(
      "div",
      { class: "addition card", role: "group", "aria-label": "Added grant" },
      field("Let it", kind),
      inputs,
      discard,
    ),
    read: () => ({ kind: kind.value, name: name.value.trim(), value: value.value }),
  };
}
