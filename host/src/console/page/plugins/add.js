// Adds a plugin from pasted text or from a file.

import { ApiError, post, upload } from "../api.js";
import { reviewPlugin } from "../grants/review.js";
import { refresh } from "../live.js";
import { go } from "../route.js";
import { button, checkboxLabel, field, textInput } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { announce } from "../ui/outcomes.js";
import { facts } from "../ui/parts.js";
import { patch } from "../ui/patch.js";
import { foreignName, prose } from "../ui/text.js";

/** @typedef {{ name: string, message: string, needs_review: boolean }} Installed */
/** @typedef {{ replace?: true, state?: "keep" | "delete" }} Answers About what is already under the name. */
/** @typedef {{ dialog: Dialog, send: (answers: Answers) => Promise<Installed>, back: () => void }} Adding */

const MEANWHILE = "Fetching and checking it. This can take a minute or two.";

/** @type {{ form: HTMLElement, choose: (file: File) => void } | null} */
let lastForm = null;

/** @param {File} [dropped] */
export function addPlugin(dropped) {
  const dialog = new Dialog("wide");
  const source = textInput({ class: "code", required: true, placeholder: "npm:@modelcontextprotocol/server-github" });
  const name = textInput();
  const convert = el("input", { type: "checkbox" });
  const picker = el("input", { type: "file", accept: ".wasm,.json,.yaml,.yml", hidden: true });
  const zone = el("div", { class: "drop-zone" });
  const pasting = field("Package, URL or command line", source, examples());
  const converting = checkboxLabel(convert, "Convert a server from npm to a component, which needs no Node to run");
  /** @type {File | undefined} */
  let file;

  /** @param {File | undefined} chosen */
  function choose(chosen) {
    file = chosen;
    picker.value = "";
    source.required = !file;
    pasting.hidden = Boolean(file);
    converting.hidden = Boolean(file);
    const words = file ? foreignName(file.name) : "Or drop a .wasm component or an OpenAPI document";
    const act = () => (file ? choose(undefined) : picker.click());
    patch(zone, [
      icon("upload"),
      el("span", {}, words),
      button(file ? "Clear" : "Choose a file", act, { "data-key": "file" }),
    ]);
  }

  /** @param {Answers} answers */
  function send(answers) {
    const chosenName = name.value.trim() || null;
    if (!file) {
      return post("install", { text: source.value.trim(), name: chosenName, convert: convert.checked, ...answers });
    }
    const { replace, state } = answers;
    const query = { ...(chosenName && { name: chosenName }), ...(replace && { replace: "" }), ...(state && { state }) };
    return upload(file, query);
  }

  function show() {
    const body = [
      pasting,
      zone,
      picker,
      field("Name (optional)", name, "By default it is named after its source."),
      converting,
    ];
    const action = { label: "Add", run: () => attempt({ dialog, send, back: show }, {}), meanwhile: MEANWHILE };
    dialog.show({ title: "Add a plugin", body, action, focus: file ? name : source });
  }

  picker.addEventListener("change", () => choose(picker.files?.[0]));
  lastForm = { form: zone, choose };
  choose(dropped);
  show();
}

function examples() {
  return facts([
    ["A package", prose("`npm:NAME`  `pypi:NAME`  `registry:NAME`")],
    ["A server or an API", prose("`mcp:URL`  `openapi:URL`")],
    ["A component", prose("`https://…/NAME.wasm`  `oci://…`  or a path")],
    ["A command line", prose("`npx -y NAME /notes`")],
  ]);
}

/**
 * @param {Adding} adding
 * @param {Answers} answers
 */
async function attempt(adding, answers) {
  try {
    await finish(adding.dialog, await adding.send(answers));
  } catch (error) {
    if (!(error instanceof ApiError && adding.dialog.isOpen)) throw error;
    if (error.code === "installed") askToReplace(adding, error.message);
    else if (error.code === "undecided_state") askAboutState(adding, error.message, answers);
    else throw error;
  }
}

/**
 * @param {Adding} adding
 * @param {string} finding
 */
function askToReplace(adding, finding) {
  const body = [
    el("p", {}, `${finding}, and this would take its place. To have both, go back and choose another name.`),
    el("p", {}, "If it has grants, the new file waits for your review. If it has none, the new file serves at once."),
  ];
  const action = { label: "Replace", run: () => attempt(adding, { replace: true }), meanwhile: MEANWHILE };
  adding.dialog.show({ title: "Replace the plugin?", body, back: adding.back, action });
}

/**
 * @param {Adding} adding
 * @param {string} finding
 * @param {Answers} answers
 */
function askAboutState(adding, finding, answers) {
  const keep = el("input", { type: "radio", name: "state", required: true });
  const discard = el("input", { type: "radio", name: "state" });
  const body = [
    el("p", {}, `${finding}. If you keep it, the new plugin can read it.`),
    checkboxLabel(keep, "Keep the data"),
    checkboxLabel(discard, "Delete the data, which no rollback brings back"),
  ];
  const run = () => attempt(adding, { ...answers, state: keep.checked ? "keep" : "delete" });
  const action = { label: answers.replace ? "Replace" : "Add", run, meanwhile: MEANWHILE };
  adding.dialog.show({ title: "Keep the stored data?", body, back: adding.back, action });
}

/**
 * @param {Dialog} dialog
 * @param {Installed} installed
 */
async function finish(dialog, { name, message, needs_review }) {
  await refresh();
  // An operator who closed the dialog has gone on to something else, and is not led away from it.
  const isWatched = dialog.isOpen;
  dialog.close();
  if (isWatched) go("plugins", name);
  if (isWatched && needs_review) reviewPlugin(name, message);
  else announce("good", message);
}

/** A file may be dropped anywhere. It opens the dialog, and is not sent until the operator says so. */
export function acceptDroppedFiles() {
  /** @param {DragEvent} event */
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    const file = event.dataTransfer?.files[0];
    if (file && lastForm?.form.isConnected) lastForm.choose(file);
    else if (file && !document.querySelector("dialog")) addPlugin(file);
  });
}
