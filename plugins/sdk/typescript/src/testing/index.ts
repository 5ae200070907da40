/** A stand-in for the host, so that tests run a plugin in Node, without WebAssembly. */

import type { Eventually } from "../eventually.ts";
import { Failure } from "../failure.ts";
import { type Host, setHost } from "../host.ts";
import type { JsonObject } from "../json.ts";
import { type Plugin, settings } from "../plugin.ts";
import { type Entries, entries } from "../registry.ts";
import type { Outcome } from "../round.ts";
import { Runtime } from "../runtime.ts";
import { parseExact } from "../values/read.ts";
import type * as wit from "../wit.ts";
import { type InnerCall, type OtherTool, otherTools } from "./calls.ts";
import { withEnvironment } from "./environment.ts";
import { memoryFiles } from "./files.ts";
import { admitArguments, admitPromptArguments, argumentsAsJson, errorResult, finishResult } from "./gate.ts";
import { type Variables, match } from "./match.ts";
import { memoryStore } from "./store.ts";

export type { InnerCall, OtherTool };

/** The host's limits on one call's rounds, and on the values of one completion. */
const MOST_ROUNDS = 100;
const MOST_COMPLETIONS = 100;

type Round<T> = () => Eventually<Outcome<T>> | Promise<wit.Result<T, wit.Failure>>;

/** What the operator and the client would give. A test may change it between calls. */
export interface Setup {
  options?: Record<string, string>;
  /** Variables for `context.env`, which are also in `process.env` while a call runs. */
  env?: Record<string, string>;
  /** Files by their absolute paths. Read once, when the host is made. */
  files?: Record<string, string | Uint8Array>;
  /** The client's answers by key, such as `{ action: "accept", content: { confirm: true } }`. */
  answers?: Record<string, JsonObject>;
  /** The tools of other plugins, for `calls`, by the names that clients know. */
  tools?: Record<string, OtherTool>;
  caller?: string;
  claims?: JsonObject;
  clientInfo?: JsonObject;
  clientCapabilities?: JsonObject;
  meta?: JsonObject;
}

export interface Called {
  /** The text blocks, one to a line. Structured content that comes without any is repeated as one. */
  text: string;
  content: wit.Content[];
  structured: JsonObject | undefined;
  isError: boolean;
}

/**
 * Calls a plugin as the host would: it mends and checks arguments, matches templates, plays the
 * rounds, and records what the plugin sends. It checks no grants, and leaves `fetch` and `node:fs`
 * alone. Outside a call, `store` and `files` reach the host that was made or called last.
 */
export class TestHost {
  readonly setup: Setup;
  /** The questions of each round. */
  readonly asked: { key: string; kind: wit.InputKind; params: JsonObject }[][] = [];
  readonly progress: { done: number; total?: number; message?: string }[] = [];
  readonly logs: { level: wit.Level; data: unknown }[] = [];
  readonly changedLists: wit.ListKind[] = [];
  readonly updatedResources: string[] = [];
  /** The calls that the plugin has made of other plugins' tools. */
  readonly innerCalls: InnerCall[] = [];
  /** The exceptions that would leave a traceback in the author's log. */
  readonly uncaught: unknown[] = [];

  /** The SDK serves one call at a time, as an instance does. */
  static #queue: Promise<unknown> = Promise.resolve();
  readonly #runtime: Runtime;
  readonly #built: Entries;
  readonly #host: Host;
  #hidden: string[] = [];
  #request: { answers: Map<string, string>; state?: string; inTask?: boolean } = { answers: new Map() };

  constructor(plugin: Plugin, setup: Setup = {}) {
    this.setup = setup;
    this.#runtime = new Runtime(plugin, "0.0.0");
    this.#built = plugin[entries];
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
      calls: otherTools(() => setup.tools ?? {}, this.innerCalls),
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
    const json = argumentsAsJson(args);
    const { content, structured, isError } = await this.#inTurn(async () => {
      const tool = await this.#find(({ tools }) => tools.get(name));
      if (!tool || this.#hidden.includes(name)) return errorResult(`no handler serves ${name}`);
      const admitted = await admitArguments(tool, json);
      if (typeof admitted !== "string") return admitted;
      return finishResult(tool, await this.#play(() => this.#runtime.call(name, admitted), true));
    });
    const text = content.flatMap(({ block }) => (block.tag === "text" ? block.val : [])).join("\n");
    return { text, content, structured: structured === undefined ? undefined : (parseExact(structured) as JsonObject), isError };
  }

  /** Reads a URI, which may match a template. A template's own text with its `variables` does too. */
  read(uri: string, variables: Variables = {}): Promise<wit.ReadResult> {
    return this.#inTurn(async () => {
      const found = await this.#find(({ resources }) => {
        if (resources.has(uri)) return { key: uri, variables };
        for (const key of resources.keys()) {
          const matched = key.includes("{") ? match(key, uri) : undefined;
          if (matched) return { key, variables: matched };
        }
        return undefined;
      });
      if (!found || this.#hidden.includes(found.key)) throw Failure.notFound(`no handler serves ${uri}`);
      return this.#play(() => this.#runtime.read(uri, found.key, JSON.stringify(found.variables)));
    });
  }

  /** Lists a template's resources. */
  list(template: string): Promise<wit.ResourceDefinition[]> {
    return this.#serve(() => this.#runtime.enumerate(template));
  }

  prompt(name: string, args: Record<string, string> = {}): Promise<wit.Message[]> {
    return this.#inTurn(async () => {
      const prompt = await this.#find(({ prompts }) => prompts.get(name));
      if (!prompt || this.#hidden.includes(name)) throw Failure.notFound(`no handler serves ${name}`);
      const admitted = admitPromptArguments(prompt.definition, args);
      return (await this.#play(() => this.#runtime.prompt(name, admitted))).messages;
    });
  }

  /** Completes an argument of a prompt, or a variable of a URI template. */
  async complete(of: string, argument: string, typed: string, others: Record<string, string> = {}): Promise<string[]> {
    const target = { tag: of.includes("{") ? "template" : "prompt", val: of } as const;
    const { values } = await this.#serve(() => this.#runtime.complete(target, argument, typed, JSON.stringify(others)));
    return values.slice(0, MOST_COMPLETIONS);
  }

  /** The outcome of the function given to `dynamic`. What it hides is not served from then on. */
  async changes(): Promise<{ offer: wit.Offer; hidden: string[] }> {
    const changes = await this.#serve(() => this.#runtime.current());
    this.#hidden = changes.hidden;
    return changes;
  }

  /** Looks among the plugin's own definitions, and then among those that it adds at run time. */
  async #find<T>(look: (entries: Entries) => T | undefined): Promise<T | undefined> {
    return look(this.#built) ?? look((await this.#runtime.changes())[entries]);
  }

  #serve<T>(round: Round<T>): Promise<T> {
    return this.#inTurn(() => this.#play(round));
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const served = TestHost.#queue.then(() => {
      setHost(this.#host);
      this.#request = { answers: new Map() };
      return withEnvironment(this.setup.env ?? {}, work);
    });
    TestHost.#queue = served.catch(() => undefined);
    return served;
  }

  async #play<T>(round: Round<T>, isTool = false): Promise<T> {
    for (let played = 0; played < MOST_ROUNDS; played++) {
      setHost(this.#host);
      const result = await round();
      if (result.tag === "ok") return result.val;
      const interruption: wit.Interruption = "tag" in result.val ? result.val : { tag: "fail", val: result.val };
      if (interruption.tag === "continue-as-task" && !isTool) throw new Failure("only a tool can become a task");
      this.#resume(interruption);
    }
    throw new Failure(`the plugin still had questions after ${MOST_ROUNDS} rounds`);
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
