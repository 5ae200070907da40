// What the page knows of the host, kept current by polling.

/** @import { ActivityRecord, Entry, State } from "./types.js" */
import { ApiError, get, messageOf } from "./api.js";

const POLL_MS = 1000;
/** A hidden tab asks only for the state, and seldom, so that its title still counts what waits for approval. */
const HIDDEN_POLL_MS = 5000;
export const MOST_ENTRIES = 5000;

export const live = {
  /** @type {State | null} */
  state: null,
  /** @type {unknown} Why the last poll failed, or null. */
  error: null,
  /** @type {Entry[] | null} Newest first. The list is replaced and never changed, so a view can hold on to one. */
  entries: null,
  /** @type {string | null} */
  historyProblem: null,
};

let cursor = "0";
let serial = 0;
let onChange = () => {};
let lastPoll = Promise.resolve();
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {() => void} listener */
export function startPolling(listener) {
  onChange = listener;
  document.addEventListener("visibilitychange", refresh);
  refresh();
}

/** Polls now. Polls run one at a time, so that an old answer never replaces a newer one. */
export function refresh() {
  lastPoll = lastPoll.then(poll).catch(reportError);
  return lastPoll;
}

async function poll() {
  clearTimeout(timer);
  try {
    live.state = await get("state");
    live.error = null;
    if (!document.hidden) await readActivity();
  } catch (error) {
    live.error = error;
  }
  // The secret in this page's address will never be right again.
  const isReplaced = live.error instanceof ApiError && live.error.kind === "replaced";
  if (!isReplaced) timer = setTimeout(refresh, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
  onChange();
}

async function readActivity() {
  /** @type {{ next: unknown, problem: string | null, records: ActivityRecord[] }} */
  let answer;
  try {
    answer = await get("activity", { after: cursor });
  } catch (error) {
    if (error instanceof ApiError && error.kind !== "refused") throw error;
    live.historyProblem = messageOf(error);
    return;
  }
  cursor = JSON.stringify(answer.next);
  live.historyProblem = answer.problem;
  if (live.entries && answer.records.length === 0) return;
  const arrived = answer.records.map((record) => ({ ...record, at: Date.parse(record.time), serial: ++serial }));
  const all = [...arrived, ...(live.entries ?? [])];
  all.sort((a, b) => b.at - a.at || b.serial - a.serial);
  live.entries = all.slice(0, MOST_ENTRIES);
}
