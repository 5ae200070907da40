// Line drawings on a grid of 24 units. Each stands beside a word, so none is read aloud.

import { svg } from "./dom.js";

const CIRCLE = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18z";
const SHIELD = "M12 3l7.5 3v6c0 4.2-3 7.5-7.5 9c-4.5-1.5-7.5-4.8-7.5-9V6z";

const PATHS = {
  plugins: "M9 3v4M15 3v4M6 7h12v4a6 6 0 0 1-12 0zM12 17v4",
  activity: "M3 12h4l3-7l4 14l3-7h4",
  approvals: `${SHIELD}M9 12l2.2 2.2L15 10`,
  try: "M7 4.5v15L19 12z",
  component: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9",
  process: "M3.5 5h17v14h-17zM7.5 9.5l3 2.5l-3 2.5M13 15h3.5",
  remote: `${CIRCLE}M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18`,
  openapi: "M9 4C5 4 8.5 12 4 12c4.5 0 1 8 5 8M15 4c4 0 .5 8 5 8c-4.5 0-1 8-5 8",
  shield: SHIELD,
  add: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  next: "M9.5 6l6 6l-6 6",
  back: "M14.5 6l-6 6l6 6",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  blocked: `${CIRCLE}M5.7 5.7l12.6 12.6`,
  good: `${CIRCLE}M8.5 12.3l2.5 2.5l4.5-5`,
  info: `${CIRCLE}M12 11v5M12 8v.1`,
  warn: "M12 4l9.5 16h-19zM12 10v4.5M12 17.2v.1",
  bad: `${CIRCLE}M12 7.5V13M12 16.2v.1`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
