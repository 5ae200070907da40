/** Each of the host's calls, as a request to the server. */

import * as context from "toolbay:plugin/context@1.0.0";
import * as notify from "toolbay:plugin/notify@1.0.0";
import { calls } from "../component/leftovers.ts";
import { errorCode } from "../component/mounts.ts";
import { alarms } from "../engine/alarms.ts";
import { now } from "../engine/clock.ts";
import { ringUntil } from "../engine/loop.ts";
import { type JsonObject, isObject, parseOptional } from "../json.ts";
import type * as wit from "../wit.ts";
import { changes } from "./changes.ts";
import { endCall } from "./folders.ts";
import { CODES, OWN_META, modernMeta } from "./greeting.ts";
import { type Conversation, kindOf, park, takeQuestions, unpark } from "./questions.ts";
import * as results from "./results.ts";
import { Ended, type Message, type Server } from "./server.ts";
import { listing, runningServer } from "./snapshots.ts";

type Outcome<T> = wit.Result<T, wit.Interruption>;

const LEVELS: unknown[] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];
const MOST_OVERDUE_TIMERS = 1000;
/** A modern server's state is JSON that starts so. */
const RETRY = '{"asked":';

function relay({ method, params = {} }: Message): void {
  const { progress, total, message, level, data, uri } = params ?? {};
  if (method === "notifications/progress" && typeof progress === "number") {
    notify.progress(progress, typeof total === "number" ? total : undefined, typeof message === "string" ? message : undefined);
  } else if (method === "notifications/message" && LEVELS.includes(level)) {
    notify.log(level as wit.Level, JSON.stringify(data ?? null));
  } else if (method === "notifications/resources/updated" && typeof uri === "string") {
    notify.resourceUpdated(uri);
  }
}

/** The members that a request has beside its own: the client's `_meta`, and for a modern server the answers so far. */
function furtherMembers(server: Server): string {
  const given = Object.entries(parseOptional<JsonObject>(context.meta()) ?? {}).filter(([key]) => !key.startsWith(OWN_META));
  if (!server.isModern) return given.length > 0 ? `,"_meta":${JSON.stringify(Object.fromEntries(given))}` : "";
  const state = context.state();
  const { asked = [], requestState } = parseOptional<{ asked: string[]; requestState?: string }>(state?.startsWith(RETRY) ? state : undefined) ?? {};
  const inputResponses = asked.length > 0 ? Object.fromEntries(asked.map((key) => [key, parseOptional(context.answer(key))])) : undefined;
  return `,${JSON.stringify({ _meta: { ...Object.fromEntries(given), ...modernMeta() }, inputResponses, requestState }).slice(1, -1)}`;
}

function modernQuestions({ inputRequests, requestState }: JsonObject): wit.Interruption {
  const asked = Object.entries((inputRequests ?? {}) as Record<string, Message>);
  const requests = asked.map(([key, question]) => ({ key, kind: kindOf(question) ?? "form", params: JSON.stringify(question.params ?? {}) }));
  return { tag: "ask", val: { requests, state: JSON.stringify({ asked: asked.map(([key]) => key), requestState }) } };
}

function converse(conversation: Conversation): Message | wit.Interruption {
  const { server } = conversation;
  for (;;) {
    const reply = conversation.open.size === 0 ? server.wait(conversation.id) : undefined;
    const task = reply?.result?.content === undefined && reply?.result?.task;
    // A legacy task's result comes as the reply to one more request.
    if (isObject(task)) conversation.id = server.request("tasks/result", JSON.stringify({ taskId: task.taskId }));
    else if (reply) return reply.result?.resultType === "input_required" ? modernQuestions(reply.result) : reply;
    const requests = takeQuestions(conversation);
    if (requests.length > 0) return { tag: "ask", val: { requests, state: park(conversation) } };
  }
}

/** Timers that came due between two calls go first, and those that a call has set for at once are not left behind. */
function ringOverdue(): void {
  if (alarms.length > 0) ringUntil(now(), MOST_OVERDUE_TIMERS);
}

/** @param members The JSON of the parameters, without the braces around them. */
function exchange(method: string, members: string): Message | wit.Interruption {
  calls.begun++;
  const server = runningServer();
  server.onNotice = relay;
  ringOverdue();
  changes.areMade = false;
  const conversation = unpark(server) ?? { server, id: server.request(method, `{${members}${furtherMembers(server)}}`), open: new Map(), asked: [] };
  const outcome = converse(conversation);
  // A call that asks runs again, so no timer may change anything now.
  if (!("tag" in outcome)) ringOverdue();
  return outcome;
}

function failed(kind: wit.Failure["kind"], message: string, data?: unknown): Outcome<never> {
  return { tag: "err", val: { tag: "fail", val: { kind, message, data: data === undefined || data === null ? undefined : JSON.stringify(data) } } };
}

function kindOfError(method: string, code: number | undefined): wit.Failure["kind"] {
  if (method === "resources/read" && (code === CODES.legacyNotFound || code === CODES.invalidParams)) return "not-found";
  return code === CODES.invalidParams ? "invalid-params" : "internal";
}

function perform<T>(method: string, members: string, convert: (result: JsonObject) => T): Outcome<T> {
  try {
    let outcome;
    try {
      outcome = exchange(method, members);
    } finally {
      endCall();
    }
    if ("tag" in outcome) return { tag: "err", val: outcome };
    const { result, error } = outcome;
    const hasNoCompletion = method === "completion/complete" && error?.code === CODES.methodNotFound;
    if (error && !hasNoCompletion) return failed(kindOfError(method, error.code), String(error.message), error.data);
    return { tag: "ok", val: convert(isObject(result) ? result : {}) };
  } catch (error) {
    if (error instanceof Ended) return failed("internal", `The server has ended: ${error.message}`);
    if (error instanceof results.Invalid) return failed("internal", `The server's result is not valid: ${error.message}`);
    if (errorCode(error)) return failed("internal", `A file that the server left open could not be saved: ${errorCode(error)}`);
    throw error;
  }
}

function call(name: string, args: string): Outcome<wit.ToolResult> {
  const execution = listing.tools[name]?.execution;
  const mustBeTask = isObject(execution) && execution.taskSupport === "required";
  return perform("tools/call", `"name":${JSON.stringify(name)},"arguments":${args}${mustBeTask ? ',"task":{}' : ""}`, results.toolResult);
}

function complete(target: wit.Case<"prompt" | "template", string>, name: string, value: string, others: string): wit.Result<object, wit.Failure> {
  const ref = target.tag === "prompt" ? { type: "ref/prompt", name: target.val } : { type: "ref/resource", uri: target.val };
  const members = JSON.stringify({ ref, argument: { name, value }, context: { arguments: JSON.parse(others) } }).slice(1, -1);
  const outcome = perform("completion/complete", members, results.suggestions);
  if (outcome.tag === "ok") return outcome;
  return { tag: "err", val: outcome.val.tag === "fail" ? outcome.val.val : { kind: "internal", message: "A completion cannot ask the client" } };
}

/** Its lists are those of its manifest, so `enumerate` and `current` have nothing to add. */
export const served = {
  tools: { call },
  resources: {
    read: (uri: string) => perform("resources/read", `"uri":${JSON.stringify(uri)}`, results.readResult),
    enumerate: () => ({ tag: "ok", val: [] }),
  },
  prompts: { get: (name: string, args: string) => perform("prompts/get", `"name":${JSON.stringify(name)},"arguments":${args}`, results.promptResult) },
  completion: { complete },
  dynamic: { current: () => ({ tag: "ok", val: { offer: { tools: [], resources: [], templates: [], prompts: [], skills: [] }, hidden: [] } }) },
};
