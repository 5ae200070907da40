import { blaming } from "./checks.ts";
import { type Content, Message } from "./content.ts";
import { type Completer, DESCRIBED, type Described, checkDefinition, common, completers, schema } from "./definition.ts";
import { extra } from "./json.ts";
import { Input } from "./schema/input.ts";
import type { Parsed, Schema } from "./schema/standard.ts";
import type * as wit from "./wit.ts";

export interface PromptOptions<I = Schema> extends Described {
  /** The schema of the arguments. Those that it wants as numbers or booleans are parsed. */
  input?: I;
  /** Completers, by the name of the argument. */
  complete?: Record<string, Completer>;
}

const SHAPES = { ...DESCRIBED, input: schema, complete: completers };

/** Text or content by itself is the user's message. */
export type PromptOutput = string | Content | Message | (string | Content | Message)[];

export type PromptHandler<I> = (args: Parsed<I>) => PromptOutput | Promise<PromptOutput>;

export class Prompt {
  readonly definition: wit.PromptDefinition;
  readonly options: PromptOptions;
  readonly handler: PromptHandler<Schema>;
  readonly #input: Input;

  constructor(name: string, options: PromptOptions, handler: Prompt["handler"]) {
    const subject = checkDefinition("prompt", name, options, handler, SHAPES);
    this.options = options;
    this.handler = handler;
    this.#input = blaming(`${subject}: options.input`, () => new Input(options.input));
    const { properties = {}, required = [] } = this.#input.listed;
    this.definition = {
      ...common(name, options),
      arguments: Object.entries(properties).map(([name, { title, description }]) => ({
        name,
        description,
        required: required.includes(name),
        extra: extra({ title }),
      })),
    };
  }

  async get(json: string): Promise<{ messages: wit.Message[] }> {
    const output = await this.handler(await this.#input.parseText(JSON.parse(json)));
    return { messages: [output].flat().map((item) => (item instanceof Message ? item : Message.user(item))) };
  }
}
