import { anything, blaming, callable, listOf, optional, text } from "./checks.ts";
import { Contents, contentsAt } from "./content.ts";
import { type Completer, DESCRIBED, type Resource, checkDefinition, completers, resourceDefinition, schema } from "./definition.ts";
import { milliseconds } from "./json.ts";
import { Input } from "./schema/input.ts";
import type { Parsed, Schema } from "./schema/standard.ts";
import { checkVariables } from "./template.ts";
import type * as wit from "./wit.ts";

export interface ResourceOptions<I = Schema> extends Omit<Resource, "uri"> {
  /** The schema of a template's variables. Those that it wants as numbers or booleans are parsed. */
  input?: I;
  /** Lists a template's resources. */
  list?: () => Resource[] | Promise<Resource[]>;
  /** Completers, by the name of the variable. */
  complete?: Record<string, Completer>;
  /** Makes this `ui://` resource an MCP App, whose page may connect to these origins. */
  app?: string[];
}

const SHAPES = {
  ...DESCRIBED,
  name: text,
  mimeType: optional(text),
  input: schema,
  list: optional(callable),
  complete: completers,
  app: optional(listOf(text)),
  // A whole `Resource` may serve as the options.
  uri: anything,
};

export type ResourceOutput = string | Uint8Array | Contents | Contents[];

type Variables<I> = I extends Schema ? Parsed<I> : Record<string, string | string[] | undefined>;

export type ResourceHandler<I> = (variables: Variables<I>, uri: string) => ResourceOutput | Promise<ResourceOutput>;

/** A result may be kept only as long, and as widely, as each of its contents. */
function cacheHint(all: Contents[]): wit.CacheHint | undefined {
  const hints = all.flatMap(({ options }) => options.cache ?? []);
  if (hints.length === 0 || hints.length < all.length) return undefined;
  return {
    ttlMs: milliseconds(Math.min(...hints.map(({ ms }) => ms))),
    forEveryone: hints.every(({ everyone }) => everyone),
  };
}

/** A resource, or a template if its URI has variables. */
export class ResourceEntry {
  readonly definition: wit.ResourceDefinition;
  readonly options: ResourceOptions;
  readonly handler: ResourceHandler<Schema>;
  readonly #input: Input;
  readonly #resource: Resource;

  constructor(uri: string, options: ResourceOptions, handler: ResourceEntry["handler"]) {
    const subject = checkDefinition("resource", uri, options, handler, SHAPES);
    this.options = options;
    this.handler = handler;
    this.#input = blaming(`${subject}: options.input`, () => new Input(options.input));
    checkVariables(uri, this.#input);
    this.#resource = { ...options, uri };
    if (options.app) {
      this.#resource.mimeType = "text/html;profile=mcp-app";
      this.#resource.meta = { ...options.meta, ui: { csp: { connectDomains: options.app }, ...(options.meta?.ui as object) } };
    }
    this.definition = resourceDefinition(this.#resource);
  }

  addTo(offer: wit.Offer): void {
    const { uri, ...rest } = this.definition;
    if (uri.includes("{")) offer.templates.push({ ...rest, uriTemplate: uri, listable: Boolean(this.options.list) });
    else offer.resources.push(this.definition);
  }

  async read(uri: string, variables: string): Promise<wit.ReadResult> {
    const output = await this.handler(await this.#input.parseText(JSON.parse(variables)), uri);
    const all = [output].flat().map((item) => (item instanceof Contents ? item : new Contents(item)));
    return { contents: all.map((contents) => contentsAt(uri, contents, this.#resource)), cache: cacheHint(all) };
  }

  async list(): Promise<wit.ResourceDefinition[]> {
    return ((await this.options.list?.()) ?? []).map(resourceDefinition);
  }
}
