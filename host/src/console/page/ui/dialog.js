// A modal dialog that shows one step of a task at a time.

/** @import { Child } from "./dom.js" */
import { messageOf } from "../api.js";
import { button, clearSecrets, whileBusy } from "./controls.js";
import { el, newId, replace } from "./dom.js";
import { announce } from "./outcomes.js";
import { notice, waiting } from "./parts.js";
import { prose } from "./text.js";

/**
 * @typedef {object} Step
 * @property {string} title
 * @property {Child} body
 * @property {{ label: string, run: () => unknown, isDangerous?: boolean, meanwhile?: string }} [action]
 * @property {() => void} [back]
 * @property {HTMLElement} [focus] By default the title, so that a second Enter never agrees to something unread.
 */

export class Dialog {
  #node = el("dialog");
  /** @type {Set<HTMLFormElement>} Earlier steps keep what was typed, for going back, until the dialog closes. */
  #forms = new Set();

  /** @param {"narrow" | "wide"} width */
  constructor(width) {
    this.#node.className = width;
    this.#node.addEventListener("close", () => {
      for (const form of this.#forms) clearSecrets(form);
      this.#node.remove();
    });
    document.body.append(this.#node);
    this.#node.showModal();
  }

  get isOpen() {
    return this.#node.open;
  }

  close() {
    this.#node.close();
  }

  /** @param {Step} step */
  show(step) {
    const { action } = step;
    const title = el("h2", { id: newId(), tabindex: -1 }, step.title);
    const report = el("div", { class: "report", role: "alert" });
    const submit =
      action && el("button", { class: `button ${action.isDangerous ? "danger" : "primary"}` }, action.label);
    const back = step.back && button("Back", step.back, { class: "button back" });
    const footer = el(
      "footer",
      {},
      back,
      button(action ? "Cancel" : "Close", () => this.close()),
      submit,
    );
    const form = el("form", {}, el("header", {}, title), el("div", { class: "body" }, step.body), report, footer);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (submit) whileBusy(submit, () => this.#run(action, report));
    });
    // The second click of a double click would land on this step's button, which is where the last step's was.
    submit?.addEventListener("click", (event) => {
      if (event.detail > 1) event.preventDefault();
    });
    this.#forms.add(form);
    this.#node.setAttribute("aria-labelledby", title.id);
    replace(this.#node, form);
    (step.focus ?? title).focus();
  }

  /**
   * @param {NonNullable<Step["action"]>} action
   * @param {HTMLElement} report
   */
  async #run(action, report) {
    replace(report, action.meanwhile && waiting(action.meanwhile));
    try {
      await action.run();
      replace(report);
    } catch (error) {
      if (this.isOpen) replace(report, notice("bad", "That did not work", prose(messageOf(error))));
      else announce("bad", messageOf(error));
    }
  }
}
