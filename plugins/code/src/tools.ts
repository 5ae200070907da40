/** A script's `tools`, which has a function for every name. */

import { calls } from "@toolbay/sdk";

type ToolFunction = (args?: Record<string, unknown>) => Promise<unknown>;

/** JavaScript itself looks for these on any object, as when a script returns or prints `tools`. */
const NOT_TOOLS = ["then", "toJSON"];

/** A call has failed, or had no result. */
export class ToolError extends Error {
  override name = "ToolError";
  readonly tool: string;
  /** The structured content of an error result. */
  structured: unknown;

  constructor(tool: string) {
    super();
    this.tool = tool;
  }

  because(reason: string): this {
    this.message = `${this.tool} failed: ${reason}`;
    return this;
  }
}

/** Structured content, or else text. A result that has neither, such as an image, gives its blocks. */
function valueOf({ structured, text, content }: calls.Result): unknown {
  if (structured !== undefined) return structured;
  const hasOnlyOtherBlocks = content.length > 0 && content.every((block) => block.type !== "text");
  return hasOnlyOtherBlocks ? content : text;
}

export class ScriptTools {
  /** What the script knows as `tools`. */
  readonly functions: Record<string, ToolFunction>;
  readonly #running = new Set<{ tool: string; cancel: AbortController }>();
  #hasEnded = false;
  #names: Set<string> | undefined;

  constructor() {
    const functionOf = (name: string | symbol): ToolFunction | undefined => {
      if (typeof name !== "string" || NOT_TOOLS.includes(name)) return undefined;
      return (args) => this.#call(name, args);
    };
    this.functions = new Proxy<Record<string, ToolFunction>>(
      {},
      {
        get: (_, name) => functionOf(name),
        has: (_, name) => this.#exists(name),
        ownKeys: () => [...this.#allNames()],
        getOwnPropertyDescriptor: (_, name) => (this.#exists(name) ? { value: functionOf(name), enumerable: true, configurable: true } : undefined),
      },
    );
  }

  /** Cancels the calls that have not finished, and gives the name of each one's tool. */
  end(): string[] {
    this.#hasEnded = true;
    const unfinished = [...this.#running];
    for (const { cancel } of unfinished) cancel.abort();
    return unfinished.map(({ tool }) => tool);
  }

  #allNames(): Set<string> {
    return (this.#names ??= new Set(calls.find("", Infinity).map(({ name }) => name)));
  }

  #exists(name: string | symbol): boolean {
    return typeof name === "string" && this.#allNames().has(name);
  }

  async #call(tool: string, args: Record<string, unknown> | undefined): Promise<unknown> {
    if (this.#hasEnded) return never();
    // An error's stack is taken as it is made, and only now does that hold the script's line.
    const error = new ToolError(tool);
    const running = { tool, cancel: new AbortController() };
    this.#running.add(running);
    let result: calls.Result;
    try {
      result = await calls.call(tool, args, { signal: running.cancel.signal });
    } catch (refusal) {
      if (this.#hasEnded) return never();
      throw error.because(refusal instanceof Error ? refusal.message : String(refusal));
    } finally {
      this.#running.delete(running);
    }
    if (!result.isError) return valueOf(result);
    error.structured = result.structured;
    throw error.because(result.text || "it gave no reason");
  }
}

/** Once a script has ended, the parts of it that still wait for a call must not go on. */
function never(): Promise<never> {
  return new Promise(() => undefined);
}
