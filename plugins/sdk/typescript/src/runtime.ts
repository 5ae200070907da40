/** Routes each of the host's calls to the author's handler. */

import { DefinitionError } from "./checks.ts";
import { Content } from "./content.ts";
import type { Eventually } from "./eventually.ts";
import { Failure, toFailure } from "./failure.ts";
import { manifest } from "./manifest.ts";
import { Changes, Plugin, hidden, settings } from "./plugin.ts";
import { type Entries, entries } from "./registry.ts";
import { type Outcome, runRound } from "./round.ts";
import { unlessStray } from "./stray.ts";
import type * as wit from "./wit.ts";

type Interruptible<T> = Eventually<Outcome<T>>;
type Fallible<T> = Promise<wit.Result<T, wit.Failure>>;

async function attempt<T>(run: () => Promise<T>): Fallible<T> {
  try {
    return { tag: "ok", val: await unlessStray(run()) };
  } catch (error) {
    return { tag: "err", val: toFailure(error) };
  }
}

/** The model reads why a tool failed, unless that is a protocol error. */
function errorResult(error: unknown): wit.ToolResult {
  if (error instanceof Failure && error.kind === "protocol") throw error;
  return { content: [Content.text(toFailure(error).message)], isError: true };
}

export class Runtime {
  /** Made once, so that a component's snapshot holds it. */
  readonly manifest: wit.Manifest;
  readonly #plugin: Plugin;

  constructor(plugin: Plugin, version: string) {
    if (!(plugin instanceof Plugin)) throw new DefinitionError("the entry file's default export must be a Plugin");
    this.#plugin = plugin;
    this.manifest = manifest(version, plugin[settings], plugin[entries].offer());
  }

  /** Runs the function given to `dynamic`. */
  async changes(): Promise<Changes> {
    const changes = new Changes(this.#plugin[entries]);
    await this.#plugin[settings].dynamic?.(changes);
    return changes;
  }

  async #find<T>(kind: (entries: Entries) => Map<string, T>, name: string): Promise<T> {
    const found = kind(this.#plugin[entries]).get(name) ?? kind((await this.changes())[entries]).get(name);
    if (!found) throw Failure.notFound(`no handler serves ${name}`);
    return found;
  }

  call(name: string, args: string): Interruptible<wit.ToolResult> {
    const tool = this.#plugin[entries].tools.get(name);
    if (tool) return runRound(() => tool.call(args), errorResult);
    return runRound(async () => (await this.#find(({ tools }) => tools, name)).call(args), errorResult);
  }

  read(uri: string, template: string | undefined, variables: string): Interruptible<wit.ReadResult> {
    return runRound(async () => (await this.#find(({ resources }) => resources, template ?? uri)).read(uri, variables));
  }

  enumerate(template: string): Fallible<wit.ResourceDefinition[]> {
    return attempt(async () => (await this.#find(({ resources }) => resources, template)).list());
  }

  prompt(name: string, args: string): Interruptible<{ messages: wit.Message[] }> {
    return runRound(async () => (await this.#find(({ prompts }) => prompts, name)).get(args));
  }

  complete(target: wit.Case<"prompt" | "template", string>, argument: string, typed: string, others: string): Fallible<{ values: string[] }> {
    return attempt(async () => {
      const { options } = await (target.tag === "prompt"
        ? this.#find(({ prompts }) => prompts, target.val)
        : this.#find(({ resources }) => resources, target.val));
      const completer = new Map(Object.entries(options.complete ?? {})).get(argument);
      const values = (await completer?.(typed, JSON.parse(others))) ?? [];
      return { values: values.map(String) };
    });
  }

  current(): Fallible<{ offer: wit.Offer; hidden: string[] }> {
    return attempt(async () => {
      const changes = await this.changes();
      return { offer: changes[entries].offer(), hidden: changes[hidden] };
    });
  }
}
