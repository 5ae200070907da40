import "../../lines.ts";

export { Interface, createInterface } from "jco-std/readline-promises.js";
