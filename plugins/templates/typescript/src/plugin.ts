import { Plugin } from "@toolbay/sdk";
import * as z from "zod";

const plugin = new Plugin();

plugin.tool(
  "greet",
  {
    description: "Greets someone.",
    input: z.object({ name: z.string().describe("Who to greet.") }),
    readOnly: true,
    openWorld: false,
  },
  ({ name }) => `Hello, ${name}!`,
);

export default plugin;
