// The Plugins section: the list, or one plugin with its tools and its log.

/** @import { LogLine, Plugin, State, Tool, View } from "../types.js" */
import { get, messageOf } from "../api.js";
import { live } from "../live.js";
import { el } from "../ui/dom.js";
import { patch } from "../ui/patch.js";
import { drawSteadily } from "../ui/pointer.js";
import { changesMade } from "./actions.js";
import { missingPlugin, pluginPage } from "./page.js";
import { pluginList } from "./list.js";
import { followLog, logTab } from "./log.js";
import { overviewTab } from "./overview.js";
import { toolsTab } from "./tools.js";

/** Hiding a tool or asking approval for it by hand need not change the state, so the tools are read this often. */
const TOOLS_AGE_MS = 3000;

/** @typedef {{ tools?: Tool[], lines?: LogLine[], problem?: string }} Details */

/** @returns {View} */
export function pluginsView() {
  const node = el("div", { class: "view" });
  let place = newPlace([]);
  /** @type {{ state: State, details: Details } | null} */
  let shown = null;

  /**
   * @param {State} state
   * @param {Details} details
   */
  function content(state, details) {
    if (!place.name) return pluginList(state);
    const plugin = state.plugins.find(({ name }) => name === place.name);
    if (!plugin) return missingPlugin(place.name);
    if (place.tab === "tools") return pluginPage(plugin, "tools", toolsTab(plugin, details, place.filter, draw));
    if (place.tab === "log") return pluginPage(plugin, "log", logTab(details));
    return pluginPage(plugin, "", overviewTab(plugin));
  }

  function draw() {
    if (!live.state) return;
    const next = { state: live.state, details: place.details };
    const last = shown ?? next;
    const drawNext = () => followLog(node, () => patch(node, content(next.state, next.details)));
    if (drawSteadily(drawNext, () => patch(node, content(last.state, last.details)))) shown = next;
  }

  /** @param {Plugin} plugin */
  async function readDetails(plugin) {
    const asking = place;
    const version = JSON.stringify([plugin, changesMade()]);
    const areToolsFresh = version === asking.version && Date.now() - asking.readAt < TOOLS_AGE_MS;
    const path = asking.tab === "log" ? "output" : asking.tab === "tools" && !areToolsFresh && "tools";
    if (!path || asking.isReading) return;
    asking.isReading = true;
    asking.details = await get(path, { plugin: plugin.name }).catch((error) => ({ problem: messageOf(error) }));
    asking.isReading = false;
    asking.version = version;
    asking.readAt = Date.now();
    if (asking === place) draw();
  }

  return {
    node,
    enter(path) {
      place = newPlace(path);
      shown = null;
    },
    update(state) {
      draw();
      const plugin = state.plugins.find(({ name }) => name === place.name);
      if (plugin && !live.error) readDetails(plugin);
    },
  };
}

/** @param {string[]} path */
function newPlace([name, tab]) {
  /** @type {Details} */
  const details = {};
  return { name, tab, details, filter: { text: "", pages: 1 }, version: "", readAt: 0, isReading: false };
}
