// Numbers and times in words.

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const NUMBER = new Intl.NumberFormat("en");

/** @param {number} count */
export function number(count) {
  return NUMBER.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms > 0 && ms < 0.1) return "<0.1 ms";
  if (ms < 10) return `${ms.toFixed(1)} ms`;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return roughly(ms);
}

/** @param {number} ms */
export function roughly(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

/**
 * The local time of day, after the date unless that is today.
 * @param {number} at
 */
export function clock(at) {
  if (Number.isNaN(at)) return "";
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  return isToday ? CLOCK.format(at) : `${DAY.format(at)}, ${CLOCK.format(at)}`;
}

/**
 * @param {string} text
 * @param {number} limit
 */
export function shortened(text, limit) {
  return text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * The host's messages may begin in lower case. One that begins with a name or a URL must stay as it is.
 * @param {string} text
 */
export function sentence(text) {
  return /^(a|an|cannot|could|it|its|no|the|this) /.test(text) ? capitalized(text) : text;
}
