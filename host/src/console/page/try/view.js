// The Try section: the choice of a tool, above its form.

/** @import { Plugin, Tool, View } from "../types.js" */
import { get, messageOf } from "../api.js";
import { live } from "../live.js";
import { changesMade } from "../plugins/actions.js";
import { link } from "../route.js";
import { field, options } from "../ui/controls.js";
import { el, replace } from "../ui/dom.js";
import { empty, heading, notice, waiting } from "../ui/parts.js";
import { patch } from "../ui/patch.js";
import { prose } from "../ui/text.js";
import { newTrial } from "./trial.js";

/** @returns {View} */
export function tryView() {
  const pluginSelect = el("select");
  const toolSelect = el("select");
  const pickers = el("div", { class: "pickers" }, field("Plugin", pluginSelect), field("Tool", toolSelect));
  const stage = el("div", { class: "view" });
  const instead = el("div", { class: "view" });
  let chosen = { plugin: "", tool: "" };
  /** @type {{ plugin: string, tools: Tool[], problem?: string } | null} */
  let listing = null;
  /** The plugin as it was when its tools were last asked for. */
  let listedVersion = "";
  /** @type {ReturnType<typeof newTrial> | null} */
  let trial = null;

  /**
   * @param {string} plugin
   * @param {string} tool
   */
  function choose(plugin, tool) {
    chosen = { plugin, tool };
    history.replaceState(null, "", link("try", plugin, tool));
    update();
  }

  /** @param {Plugin} plugin */
  async function readTools(plugin) {
    const version = JSON.stringify([plugin, changesMade()]);
    if (version === listedVersion) return;
    listedVersion = version;
    /** @type {{ tools: Tool[], problem?: string }} */
    const answer = await get("tools", { plugin: plugin.name }).catch((error) => ({
      tools: [],
      problem: messageOf(error),
    }));
    if (version !== listedVersion) return;
    listing = { ...answer, plugin: plugin.name, tools: answer.tools.filter((tool) => tool.listed_as !== null) };
    update();
    if (answer.problem) listedVersion = "";
  }

  function update() {
    if (!live.state) return;
    const plugins = live.state.plugins.filter((plugin) => plugin.state === "serving" && plugin.tools.length > 0);
    chosen.plugin ||= plugins[0]?.name ?? "";
    const plugin = plugins.find(({ name }) => name === chosen.plugin);
    if (plugin) readTools(plugin);
    const tools = plugin && listing?.plugin === plugin.name ? listing.tools : [];
    chosen.tool ||= tools[0]?.name ?? "";
    const tool = tools.find(({ name }) => name === chosen.tool);
    offer(pluginSelect, plugins, chosen.plugin);
    offer(toolSelect, tools, chosen.tool);
    pickers.hidden = !chosen.plugin;
    // A form outlives a reload of its plugin, and is replaced only when the operator chooses another tool.
    if (trial?.plugin !== chosen.plugin || trial.tool.name !== chosen.tool) {
      trial = tool ? newTrial(chosen.plugin, tool) : null;
      replace(stage, trial?.node);
    }
    trial?.update(live.state, tool);
    patch(instead, !trial && withoutForm(plugin));
  }

  /** @param {Plugin | undefined} plugin */
  function withoutForm(plugin) {
    if (plugin && listing?.plugin !== plugin.name) return waiting("Reading its tools…");
    if (plugin && listing?.problem) return notice("bad", "Its tools cannot be read", prose(listing.problem));
    const plugins = el("a", { class: "button", href: link("plugins") }, "Go to plugins");
    const reason = chosen.plugin
      ? empty(
          "search",
          "That tool is not served",
          "Choose another above, or see whether it is hidden or down.",
          plugins,
        )
      : empty("try", "No tools to try", "Add a plugin, or see why yours are not served.", plugins);
    return el("div", { class: "card" }, reason);
  }

  /** @param {string[]} path */
  function enter([plugin, tool = ""]) {
    if (plugin) chosen = { plugin, tool };
    listedVersion = "";
  }

  pluginSelect.addEventListener("change", () => choose(pluginSelect.value, ""));
  toolSelect.addEventListener("change", () => choose(chosen.plugin, toolSelect.value));
  const title = heading("Try", "Call a tool as a client would, under the same grants, limits and approvals.");
  return { node: el("div", { class: "view" }, title, pickers, stage, instead), enter, update };
}

/**
 * @param {HTMLSelectElement} select
 * @param {{ name: string }[]} items
 * @param {string} chosen It stays on offer while it is not served, so that the choice does not jump to another.
 */
function offer(select, items, chosen) {
  const names = new Set([...items.map(({ name }) => name), chosen]);
  patch(select, options(Array.from(names, (name) => [name, name])));
  if (select.value !== chosen) select.value = chosen;
}
