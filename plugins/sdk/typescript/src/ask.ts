/**
 * Asking the client: the user, their model, or their workspace.
 *
 * Each function gives the answer if the client has given it. If not, the host asks, and **runs your
 * handler again from its top**. Wrap what must not happen twice in `once`. To ask several things in
 * one round, put them in `Promise.all`.
 *
 * The `key` names the question, and must be the same on every run.
 */

import { Failure } from "./failure.ts";
import { host } from "./host.ts";
import { type JsonObject, isObject } from "./json.ts";
import { pauseToAsk, track } from "./round.ts";
import { Input } from "./schema/input.ts";
import { type Parsed, type Schema } from "./schema/standard.ts";
import { parseExact } from "./values/read.ts";
import { wellFormed } from "./values/write.ts";
import type { InputKind } from "./wit.ts";

/** What the user did with a form. */
export class Answer<T> {
  readonly action: "accept" | "decline" | "cancel";
  /** The user's input, if they accepted. */
  readonly value: T | undefined;

  constructor(action: Answer<T>["action"], value?: T) {
    this.action = action;
    this.value = value;
  }

  /** The user's input. Throws a failure that tells the model when there is none. */
  accepted(): T {
    if (this.action === "accept") return this.value as T;
    throw new Failure(this.action === "decline" ? "The user declined." : "The user cancelled.");
  }
}

/** A folder of the client's workspace. Knowing of it grants no access to it. */
export interface Root {
  uri: string;
  name?: string;
}

/**
 * Whether the client can answer, and the operator allows, this kind of question. Asking regardless
 * ends the call with an error that says what is missing.
 */
export function can(kind: InputKind): boolean {
  return host().context.canAsk(kind);
}

type Reader<T> = (answer: JsonObject) => T | undefined | Promise<T | undefined>;

/** An answer that does not have the expected shape counts as none, and is asked for again. */
function request<T>(key: string, kind: InputKind, params: object, read: Reader<T>): Promise<T> {
  return track(async () => {
    const json = host().context.answer(key) ?? "null";
    // The SDK checks a form's integers. Other answers go to the handler, which expects no bigint.
    const answer: unknown = kind === "form" ? parseExact(json) : JSON.parse(json);
    const value = isObject(answer) ? await read(answer) : undefined;
    return value ?? pauseToAsk({ key, kind, params: wellFormed(JSON.stringify(params)) });
  });
}

/** Asks the user to fill in an object of strings, numbers, booleans and enums. */
export function form<S extends Schema>(key: string, message: string, schema: S): Promise<Answer<Parsed<S>>> {
  const input = new Input(schema, "form");
  return request(key, "form", { message, requestedSchema: input.listed }, async ({ action, content }) => {
    if (action === "decline" || action === "cancel") return new Answer<Parsed<S>>(action);
    if (action !== "accept") return undefined;
    const checked = await input.check(content ?? {});
    return checked.issues ? undefined : new Answer(action, checked.value as Parsed<S>);
  });
}

const CONFIRMATION = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "Confirm" } },
  required: ["confirm"],
} as const;

/** Asks the user for a yes or a no. */
export function confirm(key: string, message: string): Promise<boolean> {
  return track(async () => (await form(key, message, CONFIRMATION)).value?.confirm === true);
}

/** Asks the user to open a page, and says whether they agreed to. Needs `url-elicitation`. */
export function url(key: string, message: string, url: string): Promise<boolean> {
  return request(key, "url", { message, url }, ({ action }) =>
    typeof action === "string" ? action === "accept" : undefined,
  );
}

/** Asks the client's model for text. Needs `sampling`. */
export function sample(key: string, prompt: string, maxTokens: number): Promise<string> {
  const messages = [{ role: "user", content: { type: "text", text: prompt } }];
  return track(async () => {
    const { content } = await sampleWith(key, { messages, maxTokens });
    const blocks = [content].flat().filter(isObject);
    return blocks.map(({ text }) => (typeof text === "string" ? text : "")).join("");
  });
}

/** Like `sample`, with all the parameters and the whole result of `sampling/createMessage`. */
export function sampleWith(key: string, params: JsonObject): Promise<JsonObject> {
  return request(key, "sampling", params, (answer) => ("content" in answer ? answer : undefined));
}

/** Asks for the client's workspace folders. Needs `roots`. */
export function roots(key: string): Promise<Root[]> {
  const isRoot = (root: unknown): root is Root => isObject(root) && typeof root.uri === "string";
  return request(key, "roots", {}, ({ roots }) => (Array.isArray(roots) && roots.every(isRoot) ? roots : undefined));
}
