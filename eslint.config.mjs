// The rules live beside the packages that they import.
export { default } from "./tests/typescript/eslint-rules.js";
