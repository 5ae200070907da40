export { default as promises } from "node:timers/promises";
export { clearImmediate, clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } from "../timers.ts";
