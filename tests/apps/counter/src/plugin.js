import { Plugin, store } from "@toolbay/sdk";
// The test bundles pages/view.mjs into this file before it builds the plugin.
import view from "./view.json";

const VIEW_URI = "ui://counter/view";

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const name = { type: "string" };
const count = { type: "integer" };

const plugin = new Plugin({ access: [{ allow: "apps", reason: "To show a counter." }] });

plugin.resource(VIEW_URI, { name: "view", description: "A counter with a button.", app: [] }, () => view);

plugin.tool(
  "start_counter",
  { description: "Starts a counter.", input: object({ name, count }), output: object({ count }), app: VIEW_URI },
  ({ name, count }) => {
    store.plugin.set(name, count);
    return { count };
  },
);

plugin.tool(
  "add_one",
  { description: "Adds one to a counter.", input: object({ name }), output: object({ count }), meta: { ui: { visibility: ["app"] } } },
  ({ name }) => ({ count: store.plugin.update(name, (count) => count + 1) }),
);

export default plugin;
