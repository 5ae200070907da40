// Turns one denial into the narrow grant that would have allowed it.

/** @import { Call, Denial, Outcome, Proposal } from "../types.js" */
import { post } from "../api.js";
import { Dialog } from "../ui/dialog.js";
import { announce } from "../ui/outcomes.js";
import { showProposal } from "./proposal.js";
import { reviewPlugin } from "./review.js";

/**
 * @param {Call} call
 * @param {Denial} denial
 * @param {() => void} onAllowed
 */
export async function allowDenial({ plugin, digest }, { remedy }, onAllowed) {
  /** @type {Proposal} */
  const proposal = await post("allow", { plugin, digest, remedy });
  const dialog = new Dialog("wide");

  /** @param {Outcome} outcome */
  function onWritten({ message, needs_review }) {
    dialog.close();
    onAllowed();
    if (needs_review) reviewPlugin(plugin, message);
    else announce("good", message);
  }
  showProposal(dialog, proposal, { title: `Allow this for ${plugin}?`, label: "Write the grant", onWritten });
}
