// A plugin's kind, sandbox and health, in the page's words.

/** @import { Plugin } from "../types.js" */
import { el } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { tag } from "../ui/parts.js";

const KINDS = {
  component: "Component",
  process: "Server process",
  remote: "Remote server",
  openapi: "OpenAPI document",
};

const SANDBOXES = {
  wasm: "Confined by WebAssembly",
  linux: "Confined by namespaces, Landlock and seccomp",
  unconfined: "Not confined",
  grants: "Runs elsewhere, and is reached only as granted",
};

const SHORT_SANDBOXES = {
  wasm: "WebAssembly sandbox",
  linux: "Linux sandbox",
  unconfined: "No sandbox",
  grants: "Runs elsewhere",
};

/** @param {Plugin} plugin */
export function kindOf(plugin) {
  return plugin.kind && KINDS[plugin.kind];
}

/** @param {Plugin} plugin */
export function sandboxOf(plugin) {
  return plugin.sandbox && SANDBOXES[plugin.sandbox];
}

/** @param {Plugin} plugin */
export function kindAndSandbox(plugin) {
  return [kindOf(plugin), plugin.sandbox && SHORT_SANDBOXES[plugin.sandbox]].filter(Boolean).join(" · ");
}

/** @param {Plugin} plugin */
export function tileOf(plugin) {
  return el("span", { class: `tile ${plugin.state === "serving" ? "" : "plain"}` }, icon(plugin.kind ?? "plugins"));
}

/** @param {Plugin} plugin */
export function healthOf(plugin) {
  const health = {
    serving: plugin.problem && !plugin.has_update ? ["warn", "Serving its last good version"] : ["good", "Serving"],
    loading: ["info", "Loading"],
    failed: ["bad", "Not served"],
    disabled: ["plain", "Disabled"],
    absent: ["warn", "No file"],
  };
  const [tone, text] = health[plugin.state];
  return el("span", { class: `status ${tone}` }, text);
}

/** @param {Plugin} plugin */
export function warningsOf(plugin) {
  return [
    plugin.sandbox === "unconfined" && tag("bad", "Not confined"),
    plugin.has_update && tag("info", "Update to review"),
    plugin.ungranted.length > 0 && tag("warn", `${plugin.ungranted.length} not granted`),
  ];
}

/** @param {Plugin} plugin */
export function needsAttention(plugin) {
  return plugin.state === "failed" || plugin.state === "absent" || plugin.has_update || plugin.problem !== null;
}
