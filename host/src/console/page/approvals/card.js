// One call that waits, with its arguments and the two answers.

/** @import { Approval } from "../types.js" */
import { post } from "../api.js";
import { refresh } from "../live.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { clock, counted, roughly } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { announce } from "../ui/outcomes.js";
import { patch } from "../ui/patch.js";
import { excerpt, foreignName } from "../ui/text.js";

/**
 * @param {Approval} approval
 * @param {() => void} onDecided
 */
export function approvalCard(approval, onDecided) {
  const { id, plugin, tool, caller, arguments_text } = approval;
  const status = el("div", { class: "verdict" });
  const deny = button([icon("cross"), "Deny"], () => decide(false), { class: "button risky" });
  const approve = button([icon("check"), "Approve"], () => decide(true), { class: "button primary" });
  // The box scrolls, so its label says how much there is to read.
  const size = `${counted(arguments_text.split("\n").length, "line")}, ${counted(arguments_text.length, "character")}`;
  const node = el(
    "article",
    { class: "card padded approval", "aria-label": `${tool} of ${plugin}` },
    el(
      "header",
      {},
      el("h2", {}, plugin, " ", foreignName(tool)),
      el("p", { class: "muted" }, "Called by ", foreignName(caller), ` at ${clock(Date.parse(approval.time))}`),
    ),
    excerpt(`Arguments, from the caller (${size})`, arguments_text),
    el("footer", {}, status, deny, approve),
  );
  /** @type {"approved" | "denied" | null} */
  let decision = null;
  let isListed = true;
  let isDeciding = false;
  const isWaiting = () => isListed && decision === null;

  /** @param {boolean} isApproved */
  async function decide(isApproved) {
    if (isDeciding) return;
    isDeciding = true;
    try {
      const { message } = await post("decide", { id, approve: isApproved });
      decision = isApproved ? "approved" : "denied";
      announce("good", message);
    } finally {
      isDeciding = false;
      onDecided();
      refresh();
    }
  }

  function statusOf() {
    const left = Date.parse(approval.expires) - Date.now();
    if (decision === "approved") return ["good", "Approved"];
    if (decision === "denied") return ["bad", "Denied"];
    if (isListed) return ["warn", `Expires in ${roughly(left)}`];
    return ["plain", left > 0 ? "No longer waiting" : "Expired"];
  }

  /** @param {boolean} isStillListed */
  function update(isStillListed) {
    isListed = isStillListed;
    const [tone, text] = statusOf();
    patch(status, el("span", { class: `status ${tone}` }, text));
    node.classList.toggle("settled", !isWaiting());
    deny.ariaDisabled = String(!isWaiting());
    approve.ariaDisabled = String(!isWaiting());
  }

  return { node, update, isWaiting };
}
