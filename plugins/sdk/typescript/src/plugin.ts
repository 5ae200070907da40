import { callable, misshapen, warn } from "./checks.ts";
import { isObject } from "./json.ts";
import { type PluginOptions, checkOptions } from "./manifest.ts";
import { Prompt, type PromptOptions } from "./prompt.ts";
import { type Entries, type Kind, Registry, entries } from "./registry.ts";
import { ResourceEntry, type ResourceOptions } from "./resource.ts";
import { Tool, type ToolOptions } from "./tool.ts";

export const settings = Symbol("settings");
export const hidden = Symbol("hidden");

/** How a plugin's definitions now differ from those that it was built with. */
export class Changes extends Registry {
  readonly [hidden]: string[] = [];
  readonly #built: Entries;

  constructor(built: Entries) {
    super();
    this.#built = built;
  }

  protected override checkFree(kind: Kind, name: string): void {
    super.checkFree(kind, name);
    if (this.#built[kind].has(name)) throw new Error(`${name} is built into the plugin; change its definition with amend`);
  }

  /** Withdraws the definition with this name, URI or URI template. */
  hide(name: string): void {
    this[hidden].push(name);
  }

  /** Lists a built-in definition with other options. Calls are still checked and handled as built. */
  amend(name: string, options: Partial<ToolOptions | ResourceOptions | PromptOptions>): void {
    const { tools, resources, prompts } = this[entries];
    const tool = this.#built.tools.get(name);
    const resource = this.#built.resources.get(name);
    const prompt = this.#built.prompts.get(name);
    if (tool) tools.set(name, new Tool(name, { ...tool.options, ...options } as ToolOptions, tool.handler));
    else if (resource) resources.set(name, new ResourceEntry(name, { ...resource.options, ...options } as ResourceOptions, resource.handler));
    else if (prompt) prompts.set(name, new Prompt(name, { ...prompt.options, ...options }, prompt.handler));
    else throw new Error(`the plugin has no definition named ${name} to amend`);
  }
}

/** A plugin. The project's entry file exports one as its default. */
export class Plugin extends Registry {
  readonly [settings]: PluginOptions & { dynamic?: (changes: Changes) => void | Promise<void> };

  constructor(options: PluginOptions = {}) {
    super();
    if (!isObject(options)) warn(misshapen("the argument of new Plugin()", "an object of options", options).message);
    this[settings] = isObject(options) ? { ...options } : {};
    checkOptions(this[settings]);
  }

  /**
   * Adds, amends or hides definitions at run time, which needs the `dynamic` grant. `change` runs
   * when the plugin loads, after each `notify.listChanged`, and to find the handler of what it added.
   */
  dynamic(change: (changes: Changes) => void | Promise<void>): void {
    callable(change, "the argument of dynamic()");
    this[settings].dynamic = change;
  }
}
