export { default, finished, pipeline } from "jco-std/stream/promises.js";
