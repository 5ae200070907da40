import { DefinitionError } from "./checks.ts";
import { Prompt, type PromptHandler, type PromptOptions } from "./prompt.ts";
import { ResourceEntry, type ResourceHandler, type ResourceOptions } from "./resource.ts";
import type { Schema } from "./schema/standard.ts";
import { Tool, type ToolHandler, type ToolOptions } from "./tool.ts";
import type * as wit from "./wit.ts";

/** Keeps the SDK's own members out of an editor's suggestions. */
export const entries = Symbol("entries");

export class Entries {
  readonly tools = new Map<string, Tool>();
  readonly resources = new Map<string, ResourceEntry>();
  readonly prompts = new Map<string, Prompt>();

  offer(): wit.Offer {
    const offer: wit.Offer = { tools: [], resources: [], templates: [], prompts: [], skills: [] };
    for (const tool of this.tools.values()) offer.tools.push(tool.definition);
    for (const resource of this.resources.values()) resource.addTo(offer);
    for (const prompt of this.prompts.values()) offer.prompts.push(prompt.definition);
    return offer;
  }
}

export type Kind = "tools" | "resources" | "prompts";

/** Where tools, resources and prompts are registered. Each method returns its handler. */
export class Registry {
  readonly [entries] = new Entries();

  protected checkFree(kind: Kind, name: string): void {
    if (this[entries][kind].has(name)) throw new DefinitionError(`${name} is registered twice`);
  }

  /**
   * Adds a tool. With `output`, the handler returns a value of that schema. Without, text, numbers
   * and booleans are text, `Content` or a list of it is content, and other values are structured.
   */
  tool<I extends Schema | undefined = undefined, O extends Schema | undefined = undefined>(
    name: string,
    options: ToolOptions<I, O>,
    handler: ToolHandler<I, O>,
  ): ToolHandler<I, O> {
    this.checkFree("tools", name);
    this[entries].tools.set(name, new Tool(name, options as ToolOptions, handler as Tool["handler"]));
    return handler;
  }

  /** Adds a resource, or a template if the URI has variables, as `notes://{id}{?format}` does. */
  resource<I extends Schema | undefined = undefined>(
    uri: string,
    options: ResourceOptions<I>,
    handler: ResourceHandler<I>,
  ): ResourceHandler<I> {
    this.checkFree("resources", uri);
    this[entries].resources.set(uri, new ResourceEntry(uri, options as ResourceOptions, handler as ResourceEntry["handler"]));
    return handler;
  }

  /** Adds a prompt. */
  prompt<I extends Schema | undefined = undefined>(
    name: string,
    options: PromptOptions<I>,
    handler: PromptHandler<I>,
  ): PromptHandler<I> {
    this.checkFree("prompts", name);
    this[entries].prompts.set(name, new Prompt(name, options as PromptOptions, handler as Prompt["handler"]));
    return handler;
  }
}
