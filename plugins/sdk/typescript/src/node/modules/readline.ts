import "../lines.ts";

export { Interface, clearLine, clearScreenDown, createInterface, cursorTo, moveCursor, promises } from "jco-std/readline.js";
