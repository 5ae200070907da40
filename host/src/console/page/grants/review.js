// The review of a plugin: what it says, what has changed, and what it asks for.

/** @import { Outcome, Proposal, Review } from "../types.js" */
import { messageOf, post } from "../api.js";
import { clearSecrets } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { counted, sentence } from "../ui/format.js";
import { announce } from "../ui/outcomes.js";
import { notice, tag, waiting } from "../ui/parts.js";
import { difference, excerpt, foreignName, prose, quotation } from "../ui/text.js";
import { additionsForm } from "./additions.js";
import { showProposal } from "./proposal.js";
import { optionsForm, requestsForm } from "./requests.js";

/** A plugin with more offers than this has them folded away, so that its requests are in sight. */
const MOST_UNFOLDED = 6;

/**
 * @param {string} name
 * @param {string} [news] What has just been done, if this review follows from it.
 */
export function reviewPlugin(name, news) {
  load(new Dialog("wide"), name, news);
}

/**
 * @param {Dialog} dialog
 * @param {string} name
 * @param {string} [news]
 */
async function load(dialog, name, news) {
  const title = `Review ${name}`;
  const done = news && el("div", { class: "news" }, prose(news));
  dialog.show({ title, body: [done, waiting("Reading what it offers and asks for…")] });
  try {
    showReview(dialog, await post("review", { name }), done);
  } catch (error) {
    const body = [done, el("div", { role: "alert" }, notice("bad", "It cannot be reviewed", prose(messageOf(error))))];
    dialog.show({ title, body, action: { label: "Try again", run: () => load(dialog, name, news) } });
  }
}

/**
 * @param {Dialog} dialog
 * @param {Review} review
 * @param {import("../ui/dom.js").Child} done
 */
function showReview(dialog, review, done) {
  const { name, digest } = review;
  const options = optionsForm(review.options);
  const requests = requestsForm(review.requests);
  const additions = additionsForm();
  const form = el("div", { class: "view" }, options.node, requests.node, additions.node);
  const legend = el(
    "p",
    { class: "quotation" },
    "Words set like this are the plugin's own. Toolbay does not vouch for them.",
  );
  // After an install, the news of a server that does not start only repeats its failure.
  const body = [!review.failure && done, warnings(review), changes(review), legend, words(review), form];

  /** @param {Outcome} outcome */
  function onWritten({ message, needs_review }) {
    clearSecrets(form);
    if (needs_review && dialog.isOpen) {
      load(dialog, name, message);
    } else {
      dialog.close();
      announce("good", message);
    }
  }

  async function propose() {
    const answers = { options: options.read(), answers: requests.read(), additions: additions.read() };
    /** @type {Proposal} */
    const proposal = await post("propose", { name, digest, ...answers });
    const label = review.update ? "Accept update" : "Grant and pin";
    showProposal(dialog, proposal, { title: `Write this for ${name}?`, label, back: show, onWritten });
  }

  function show() {
    const title = review.update ? `Review the update of ${name}` : `Review ${name}`;
    dialog.show({ title, body, action: { label: "Continue", run: propose } });
  }
  show();
}

/** @param {Review} review */
function warnings({ has_hidden_text, failure, renames }) {
  const hidden = "Its words hold characters that a model reads and a person would not see. They are spelled out below.";
  return [
    has_hidden_text && notice("bad", "It has hidden text", hidden),
    failure && notice("warn", "It may need more than it has been granted", prose(sentence(failure))),
    renames.length > 0 &&
      notice(
        "warn",
        "Names change",
        renames.map((rename) => el("p", {}, prose(rename))),
      ),
  ];
}

/** @param {Review} review */
function changes({ update }) {
  if (!update) return null;
  const unknown = "This machine has no copy of the pinned version to compare with, so read all of it.";
  const same = "Its words and requests are the same. Only its code has changed.";
  const note = el("p", { class: "muted" }, update.from ? same : unknown);
  const content = update.differences.length > 0 ? difference("What changed", update.differences) : note;
  return el("section", {}, el("h3", {}, "What changed"), content);
}

/** @param {Review} review */
function words({ runs, instructions, offers, has_hidden_text, update }) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { noun } of offers) counts.set(noun, (counts.get(noun) ?? 0) + 1);
  const parts = Array.from(counts, ([noun, count]) => counted(count, noun));
  if (instructions) parts.push("instructions");
  const rows = offers.map(({ noun, name, description }) =>
    el(
      "li",
      {},
      el("div", { class: "title" }, foreignName(name), tag("plain", noun)),
      description && quotation(description),
    ),
  );
  const open = has_hidden_text || (offers.length <= MOST_UNFOLDED && !update?.from);
  const folded = el(
    "details",
    { class: "fold", open },
    el("summary", {}, "What it tells the model", el("span", { class: "muted" }, parts.join(", "))),
    el(
      "ul",
      { class: "offers" },
      instructions && el("li", {}, el("div", {}, "Instructions"), quotation(instructions)),
      rows,
    ),
  );
  return [runs && excerpt("What it runs", runs), parts.length > 0 && folded];
}
