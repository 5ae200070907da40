export { StringDecoder } from "jco-std/string-decoder.js";
