/** A stand-in for the host, so that tests run a plugin in Node, without WebAssembly. */

import type { Eventually } from "../eventually.ts";
import { Failure } from "../failure.ts";
import { type Host, setHost } from "../host.ts";
import { type JsonObject, parseOptional } from "../json.ts";
import { type Plugin, settings } from "../plugin.ts";
import type { Outcome } from "../round.ts";
import { Runtime } from "../runtime.ts";
import type * as wit from "../wit.ts";
import { memoryFiles } from "./files.ts";
import { memoryStore } from "./store.ts";

/** What the operator and the client would give. A test may change it between calls. */
export interface Setup {
  options?: Record<string, string>;
  env?: Record<string, string>;
  /** Files by their absolute paths. Read once, when the host is made. */
  files?: Record<string, string | Uint8Array>;
  /** The client's answers by key, such as `{ action: "accept", content: { confirm: true } }`. */
  answers?: Record<string, JsonObject>;
  caller?: string;
  claims?: JsonObject;
  clientInfo?: JsonObject;
  clientCapabilities?: JsonObject;
  meta?: JsonObject;
}

export interface Called {
  /** The text blocks, one to a line. */
  text: string;
  content: wit.Content[];
  structured: JsonObject | undefined;
  isError: boolean;
}

/**
 * Calls a plugin as the host would, round by round, and records what the plugin sends. It checks
 * no grants and leaves `fetch` alone. Outside a call, `store` and `files` reach the host that was
 * made or called last.
 */
export class TestHost {
  readonly setup: Setup;
  /** The questions of each round. */
  readonly asked: { key: string; kind: wit.InputKind; params: JsonObject }[][] = [];
  readonly progress: { done: number; total?: number; message?: string }[] = [];
  readonly logs: { level: wit.Level; data: unknown }[] = [];
  readonly changedLists: wit.ListKind[] = [];
  readonly updatedResources: string[] = [];
  /** The exceptions that would leave a traceback in the author's log. */
  readonly uncaught: unknown[] = [];

  /** The SDK serves one call at a time, as an instance does. */
  static #queue: Promise<unknown> = Promise.resolve();
  readonly #runtime: Runtime;
  readonly #host: Host;
  #request: { answers: Map<string, string>; state?: string; inTask?: boolean } = { answers: new Map() };

  constructor(plugin: Plugin, setup: Setup = {}) {
    this.setup = setup;
    this.#runtime = new Runtime(plugin, "0.0.0");
    const caller = (): string => setup.caller ?? "local";
    this.#host = {
      context: {
        caller,
        canAsk: () => true,
        claims: () => JSON.stringify(setup.claims),
        clientInfo: () => JSON.stringify(setup.clientInfo),
        clientCapabilities: () => JSON.stringify(setup.clientCapabilities ?? {}),
        meta: () => JSON.stringify(setup.meta),
        getOption: (name) => setup.options?.[name] ?? plugin[settings].options?.[name]?.default,
        answer: (key) => this.#request.answers.get(key),
        state: () => this.#request.state,
        inTask: () => this.#request.inTask ?? false,
      },
      notify: {
        progress: (done, total, message) => void this.progress.push({ done, total, message }),
        log: (level, data) => void this.logs.push({ level, data: JSON.parse(data) }),
        listChanged: (kind) => void this.changedLists.push(kind),
        resourceUpdated: (uri) => void this.updatedResources.push(uri),
      },
      store: memoryStore(caller),
      files: memoryFiles(setup.files ?? {}),
      env: (name) => setup.env?.[name],
      report: (error) => void this.uncaught.push(error),
    };
    setHost(this.#host);
  }

  get manifest(): wit.Manifest {
    return this.#runtime.manifest;
  }

  /** Calls a tool. Like the other methods, it throws a `Failure` for a protocol error. */
  async call(name: string, args: JsonObject = {}): Promise<Called> {
    const { content, structured, isError } = await this.#serve(() => this.#runtime.call(name, JSON.stringify(args)));
    const text = content.flatMap(({ block }) => (block.tag === "text" ? block.val : [])).join("\n");
    return { text, content, structured: parseOptional(structured), isError };
  }

  /** Reads a resource by its URI, or a template by its URI template and variables. */
  read(uri: string, variables: Record<string, string | string[]> = {}): Promise<wit.ReadResult> {
    return this.#serve(() => this.#runtime.read(uri, undefined, JSON.stringify(variables)));
  }

  /** Lists a template's resources. */
  list(template: string): Promise<wit.ResourceDefinition[]> {
    return this.#serve(() => this.#runtime.enumerate(template));
  }

  async prompt(name: string, args: Record<string, string> = {}): Promise<wit.Message[]> {
    return (await this.#serve(() => this.#runtime.prompt(name, JSON.stringify(args)))).messages;
  }

  /** Completes an argument of a prompt, or a variable of a URI template. */
  async complete(of: string, argument: string, typed: string, others: Record<string, string> = {}): Promise<string[]> {
    const target = { tag: of.includes("{") ? "template" : "prompt", val: of } as const;
    return (await this.#serve(() => this.#runtime.complete(target, argument, typed, JSON.stringify(others)))).values;
  }

  /** The outcome of the function given to `dynamic`. */
  changes(): Promise<{ offer: wit.Offer; hidden: string[] }> {
    return this.#serve(() => this.#runtime.current());
  }

  #serve<T>(round: () => Eventually<Outcome<T>> | Promise<wit.Result<T, wit.Failure>>): Promise<T> {
    const served = TestHost.#queue.then(async () => {
      setHost(this.#host);
      this.#request = { answers: new Map() };
      for (;;) {
        const result = await round();
        if (result.tag === "ok") return result.val;
        this.#resume("tag" in result.val ? result.val : { tag: "fail", val: result.val });
      }
    });
    TestHost.#queue = served.catch(() => undefined);
    return served;
  }

  #resume({ tag, val }: wit.Interruption): void {
    if (tag === "fail") throw Object.assign(new Failure(val.message), { kind: val.kind });
    if (tag === "continue-as-task") return void Object.assign(this.#request, { state: val, inTask: true });
    this.#request.state = val.state;
    this.asked.push(val.requests.map(({ key, kind, params }) => ({ key, kind, params: JSON.parse(params) })));
    for (const { key } of val.requests) {
      const answer = this.setup.answers?.[key];
      if (!answer) throw new Error(`the plugin asks "${key}", which the test's answers lack`);
      if (this.#request.answers.has(key)) throw new Error(`the plugin asks "${key}" again, because the test's answer does not fit`);
      this.#request.answers.set(key, JSON.stringify(answer));
    }
  }
}
