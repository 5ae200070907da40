import { blaming, flag, oneOf, optional, text } from "./checks.ts";
import { Content, toContent } from "./content.ts";
import { DESCRIBED, type Described, checkDefinition, common, schema } from "./definition.ts";
import { type Eventually, andThen } from "./eventually.ts";
import { type JsonObject, extra } from "./json.ts";
import { Input } from "./schema/input.ts";
import { Output } from "./schema/output.ts";
import type { Accepted, Parsed, Schema } from "./schema/standard.ts";
import { toJson, wellFormed } from "./values/write.ts";
import type * as wit from "./wit.ts";

export interface ToolOptions<I = Schema, O = Schema> extends Described {
  /** The schema of the arguments, an object. */
  input?: I;
  /** The schema of the structured content. What is no object goes under `result`. */
  output?: O;
  /** Whether the tool leaves everything as it was. */
  readOnly?: boolean;
  /** Whether the tool may delete or overwrite. */
  destructive?: boolean;
  /** Whether a second call with the same arguments changes nothing more. */
  idempotent?: boolean;
  /** Whether the tool deals with the outside world. */
  openWorld?: boolean;
  /** Whether calls become tasks: `optional` where the client has tasks; `always` refuses other clients. */
  task?: wit.TaskSupport;
  /** The `ui://` resource of the MCP App that shows the results. */
  app?: string;
}

const SHAPES = {
  ...DESCRIBED,
  input: schema,
  output: schema,
  readOnly: optional(flag),
  destructive: optional(flag),
  idempotent: optional(flag),
  openWorld: optional(flag),
  task: optional(oneOf("never", "optional", "always")),
  app: optional(text),
};

interface ResultParts {
  content?: (string | Content)[];
  structured?: unknown;
  /** Whether the tool failed, in a way that the model should read about. */
  isError?: boolean;
  /** The members of `_meta`. */
  meta?: JsonObject;
}

/** A tool's result, for when a simpler return value will not do. */
export class ToolResult {
  readonly parts: ResultParts;

  constructor(parts: ResultParts) {
    this.parts = parts;
  }
}

type Returned<O> = O extends Schema ? Accepted<O> | ToolResult : unknown;

export type ToolHandler<I, O> = (args: Parsed<I>) => Returned<O> | Promise<Returned<O>>;

/** What a value means when no output schema says. */
function partsOf(value: unknown): ResultParts {
  if (value === undefined || value === null) return {};
  if (typeof value !== "object") return { content: [String(value)] };
  const items: unknown[] = Array.isArray(value) ? value : [value];
  return items.some((item) => item instanceof Content) ? { content: items as Content[] } : { structured: value };
}

function resultOf({ content = [], isError = false, meta }: ResultParts, structured: string | undefined): wit.ToolResult {
  return { content: content.map(toContent), structured, isError, extra: meta && extra({ _meta: meta }) };
}

/** Structured content is an object, so what is written as anything else goes under `result`. */
function freeForm(value: unknown): string {
  const json = toJson(value);
  return json.startsWith("{") ? json : `{"result":${json}}`;
}

export class Tool {
  readonly definition: wit.ToolDefinition;
  readonly options: ToolOptions;
  readonly handler: ToolHandler<Schema, undefined>;
  readonly input: Input;
  readonly #output: Output | undefined;

  constructor(name: string, options: ToolOptions, handler: Tool["handler"]) {
    const subject = checkDefinition("tool", name, options, handler, SHAPES);
    const { input, output } = options;
    this.options = options;
    this.handler = handler;
    this.input = blaming(`${subject}: options.input`, () => new Input(input));
    this.#output = output && blaming(`${subject}: options.output`, () => new Output(output));
    const meta = options.app ? { ...options.meta, ui: { resourceUri: options.app, ...(options.meta?.ui as object) } } : options.meta;
    const annotations = {
      readOnlyHint: options.readOnly,
      destructiveHint: options.destructive,
      idempotentHint: options.idempotent,
      openWorldHint: options.openWorld,
    };
    this.definition = {
      ...common(name, { ...options, meta }, annotations),
      inputSchema: wellFormed(JSON.stringify(this.input.listed)),
      outputSchema: this.#output && wellFormed(JSON.stringify(this.#output.listed)),
      task: options.task ?? "never",
    };
  }

  call(json: string): Eventually<wit.ToolResult> {
    return andThen(this.input.parse(json), this.#handle);
  }

  readonly #handle = (args: unknown): Eventually<wit.ToolResult> => andThen(this.handler(args as JsonObject), this.#finish);

  readonly #finish = (value: unknown): Eventually<wit.ToolResult> => {
    const output = this.#output;
    if (typeof value === "string" && !output) return { content: [Content.text(value)], isError: false };
    const parts = value instanceof ToolResult ? value.parts : output ? { structured: value } : partsOf(value);
    const { structured } = parts;
    if (output && !parts.isError) return andThen(output.write(structured), (json) => resultOf(parts, json));
    return resultOf(parts, structured === undefined ? undefined : freeForm(structured));
  };
}
