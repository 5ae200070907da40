// Three small charts of the calls that the filters let through: how many, how many failed, and how long they took.

/** @import { Entry } from "../types.js" */
import { el, svg } from "../ui/dom.js";
import { clock, counted, duration, number, roughly } from "../ui/format.js";
import { errorsIn } from "./filters.js";

const BARS = 30;
const HEIGHT = 48;
const SPANS_MS = [5, 15, 30, 60, 180, 360, 720, 1440, 4320, 10_080].map((minutes) => minutes * 60_000);

/** @typedef {{ start: number, calls: number, errors: number, totalMs: number }} Bucket */

/**
 * @typedef {object} Series
 * @property {string} title
 * @property {string} style
 * @property {(bucket: Bucket) => number} measure
 * @property {(value: number) => string} word
 */

/** @type {Series} */
const VOLUME = { title: "Calls", style: "volume", measure: ({ calls }) => calls, word: (n) => counted(n, "call") };
/** @type {Series} */
const ERRORS = { title: "Errors", style: "errors", measure: ({ errors }) => errors, word: (n) => counted(n, "error") };
/** @type {Series} */
const TIME = { title: "Average time", style: "time", measure: meanMs, word: duration };

/**
 * @param {Entry[]} entries Newest first.
 * @param {number} periodMs With 0, the charts reach back to the oldest call.
 */
export function charts(entries, periodMs) {
  const calls = entries.filter((entry) => entry.type === "call" || entry.type === "unlisted");
  const age = Date.now() - (calls.at(-1)?.at ?? Date.now());
  const span = periodMs || (SPANS_MS.find((ms) => ms > age) ?? age);
  const width = span / BARS;
  // Bars begin at whole multiples of their width, so that they keep their shape from one poll to the next.
  const first = (Math.floor(Date.now() / width) - BARS + 1) * width;
  const buckets = Array.from({ length: BARS }, (_, index) => newBucket(first + index * width));
  const total = newBucket(first);
  for (const call of calls) {
    const index = Math.min(BARS - 1, Math.max(0, Math.floor((call.at - first) / width)));
    for (const bucket of [buckets[index] ?? newBucket(0), total]) {
      bucket.calls += call.type === "unlisted" ? call.count : 1;
      bucket.errors += errorsIn(call);
      bucket.totalMs += call.duration_ms;
    }
  }
  const slowest = calls.reduce((most, call) => (call.type === "call" ? Math.max(most, call.duration_ms) : most), 0);
  const share = total.calls > 0 ? `${((100 * total.errors) / total.calls).toFixed(1)}% of calls` : "";
  const average = total.calls > 0 ? duration(meanMs(total)) : "–";
  const extreme = slowest > 0 ? `slowest ${duration(slowest)}` : "";
  return [
    panel(VOLUME, number(total.calls), "", buckets, span),
    panel(ERRORS, number(total.errors), share, buckets, span),
    panel(TIME, average, extreme, buckets, span),
  ];
}

/**
 * @param {number} start
 * @returns {Bucket}
 */
function newBucket(start) {
  return { start, calls: 0, errors: 0, totalMs: 0 };
}

/** @param {Bucket} bucket */
function meanMs(bucket) {
  return bucket.calls > 0 ? bucket.totalMs / bucket.calls : 0;
}

/**
 * @param {Series} series
 * @param {string} figure
 * @param {string} aside
 * @param {Bucket[]} buckets
 * @param {number} spanMs
 */
function panel(series, figure, aside, buckets, spanMs) {
  return el(
    "section",
    { class: `chart card ${series.style}`, "aria-label": series.title },
    el("h2", {}, series.title),
    el("div", { class: "headline" }, el("strong", {}, figure), el("span", { class: "muted small" }, aside)),
    bars(series, buckets),
    el("div", { class: "axis" }, el("span", {}, `${roughly(spanMs)} ago`), el("span", {}, "now")),
  );
}

/**
 * @param {Series} series
 * @param {Bucket[]} buckets
 */
function bars({ measure, word }, buckets) {
  const peak = Math.max(...buckets.map(measure));
  const shapes = buckets.map((bucket, index) => {
    const value = measure(bucket);
    const height = value > 0 ? Math.max(3, (HEIGHT * value) / peak) : 1;
    const shape = {
      class: value === 0 && "none",
      x: index * 10 + 1,
      y: HEIGHT - height,
      width: 8,
      height,
    };
    return svg("rect", shape, svg("title", {}, `${clock(bucket.start)}: ${word(value)}`));
  });
  const frame = { viewBox: `0 0 ${BARS * 10} ${HEIGHT}`, preserveAspectRatio: "none" };
  return svg("svg", { ...frame, role: "img", "aria-label": `Over time. The highest bar is ${word(peak)}.` }, shapes);
}
