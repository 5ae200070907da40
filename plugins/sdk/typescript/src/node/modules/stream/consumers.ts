export { arrayBuffer, blob, buffer, json, text } from "jco-std/stream/consumers.js";
