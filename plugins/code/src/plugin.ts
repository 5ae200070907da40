import { Failure, Plugin, calls } from "@toolbay/sdk";
import { runScript } from "./script.ts";
import { declarationsOf } from "./signatures.ts";

const USUAL_LIMIT = 10;
const LARGEST_LIMIT = 50;

const RUN_SCRIPT = `Runs JavaScript that calls other tools, and gives you only what it returns. Use it to chain tools, to call one for many \
items, or to filter a large result, without reading everything in between. Get the tools' signatures from find_tools first.

- The script is the body of an async function, so use await and return at its top level. It is plain JavaScript, with no types and no imports.
- \`await tools.NAME({ ... })\` gives the tool's structured content, or else its text. Write \`tools["a-b"]\` for a name that is no identifier.
- A call that fails throws an Error, which you may catch. What earlier calls did is not undone.
- Promise.all runs calls side by side. Await every call: one that is unfinished when the script ends is cancelled.
- You get the returned value, as text or JSON, and then what console.log printed. Long output is cut off, so return only what you need.
- The script has no network and no files except through tools, and keeps nothing for the next script.

Example:
const { issues } = await tools.list_issues({ state: "open" });
const details = await Promise.all(issues.map((issue) => tools.get_issue({ id: issue.id })));
return details.filter((issue) => !issue.assignee).map((issue) => issue.title);`;

const FIND_TOOLS =
  "Finds the tools that run_script can call, and gives their TypeScript signatures with descriptions. " +
  "A tool that returns `string | object` declares no output, and most such tools give text.";

const plugin = new Plugin({
  instructions: "When a job takes many tool calls, or only part of a large result, look the tools up with find_tools and call them from run_script.",
  access: [{ calls: "*", reason: "To let scripts call the tools of other plugins." }],
});

/** A script can change any global, so an instance that has run one is not fit for another call. */
let hasRunScript = false;

function checkInstanceIsFresh(): void {
  if (hasRunScript) {
    throw new Failure('This plugin needs a new instance for each call. The operator must remove `instances = "reused"` from its settings.');
  }
}

plugin.tool(
  "run_script",
  {
    title: "Run a script",
    description: RUN_SCRIPT,
    input: {
      type: "object",
      properties: { script: { type: "string", description: "The body of an async JavaScript function." } },
      required: ["script"],
    },
    // A script may do whatever the tools that it calls do.
    destructive: true,
    openWorld: true,
  },
  ({ script }) => {
    checkInstanceIsFresh();
    hasRunScript = true;
    return runScript(script as string);
  },
);

/** The operator may have renamed this plugin's tools, so they are known by their descriptions. */
const OWN_DESCRIPTIONS = [RUN_SCRIPT, FIND_TOOLS];

plugin.tool(
  "find_tools",
  {
    title: "Find tools for a script",
    description: FIND_TOOLS,
    input: {
      type: "object",
      properties: {
        query: { type: "string", description: "Words for what the tool does, or its name. Leave this out to list tools by name." },
        limit: { type: "integer", minimum: 1, maximum: LARGEST_LIMIT, default: USUAL_LIMIT, description: "The most tools to give." },
      },
    },
    readOnly: true,
    openWorld: false,
  },
  (args) => {
    checkInstanceIsFresh();
    const { query = "", limit = USUAL_LIMIT } = args as { query?: string; limit?: number };
    // One more than the limit shows whether there are others.
    const found = calls.find(query, limit + 1 + OWN_DESCRIPTIONS.length);
    const others = found.filter(({ description = "" }) => !OWN_DESCRIPTIONS.includes(description));
    if (others.length > 0) return declarationsOf(others, limit);
    if (query.trim() !== "") return "No tool matches. Try other words, or leave out the query to list tools by name.";
    return "Scripts can call no tools. The operator names the plugins whose tools they may call in this plugin's `calls` grant.";
  },
);

export default plugin;
