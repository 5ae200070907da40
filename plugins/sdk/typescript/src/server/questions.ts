/**
 * A server's questions in mid-call. A component cannot wait for an answer: its call ends, and runs again once that has
 * come. The same instance goes on where it stood. Any other sends the request anew, and has the answer ready when the
 * same question comes. So a question is passed on only while the call has changed nothing.
 */

import * as context from "toolbay:plugin/context@1.0.0";
import type { JsonObject } from "../json.ts";
import type { InputKind, InputRequest } from "../wit.ts";
import { changes } from "./changes.ts";
import { saveOpenFiles } from "./folders/descriptor.ts";
import { refuse } from "./greeting.ts";
import { hashOf } from "./hash.ts";
import type { Message, Server } from "./server.ts";

/** A request that the server is working on. */
export interface Conversation {
  server: Server;
  id: number;
  /** The questions that the client has been asked, by their keys. */
  open: Map<string, Message>;
  /** The keys of all so far. */
  asked: string[];
}

const MOST_PARKED = 32;

const parked = new Map<string, Conversation>();

export function kindOf({ method, params }: Message): InputKind | undefined {
  if (method === "elicitation/create") return params?.mode === "url" ? "url" : "form";
  if (method === "sampling/createMessage") return "sampling";
  return method === "roots/list" ? "roots" : undefined;
}

/** It follows from the words, so that no answer is given to another question than the one that the user saw. */
function keyOf({ method, params }: Message, asked: string[]): string {
  const words: JsonObject = { ...params, _meta: undefined, elicitationId: undefined };
  const hash = hashOf(JSON.stringify([method, words])).toString(36);
  return `question-${hash}-${asked.filter((key) => key.includes(hash)).length}`;
}

function answerOrKeep({ server, open }: Conversation, key: string, question: Message): void {
  const answer = context.answer(key);
  if (answer === undefined) return void open.set(key, question);
  open.delete(key);
  server.send({ id: question.id, result: JSON.parse(answer) });
}

function whyNotAsked(kind: InputKind): string | undefined {
  if (!context.canAsk(kind)) return "The client does not support this, or the operator has not allowed it";
  saveOpenFiles();
  return changes.areMade ? "A server that runs as a component cannot ask once its call has written a file or sent a request that is no GET" : undefined;
}

/** Answers what can be answered now. @returns What the client is to be asked. */
export function takeQuestions(conversation: Conversation): InputRequest[] {
  const { server, open, asked } = conversation;
  for (const question of server.questions.splice(0)) {
    if (!kindOf(question)) {
      refuse(server, question, "Method not found");
      continue;
    }
    const key = keyOf(question, asked);
    asked.push(key);
    answerOrKeep(conversation, key, question);
  }
  return [...open].flatMap(([key, question]) => {
    const kind = kindOf(question) as InputKind;
    const why = whyNotAsked(kind);
    if (!why) return { key, kind, params: JSON.stringify(question.params ?? {}) };
    open.delete(key);
    refuse(server, question, why);
    return [];
  });
}

/** @returns The state by which the next round finds it. */
export function park(conversation: Conversation): string {
  const state = crypto.randomUUID();
  parked.set(state, conversation);
  if (parked.size > MOST_PARKED) parked.delete(parked.keys().next().value as string);
  return state;
}

/** The conversation that this round goes on with, if it is in this instance. */
export function unpark(server: Server): Conversation | undefined {
  if (parked.size === 0) return undefined;
  const state = context.state() ?? "";
  const conversation = parked.get(state);
  parked.delete(state);
  if (conversation?.server !== server) return undefined;
  for (const [key, question] of conversation.open) answerOrKeep(conversation, key, question);
  return conversation;
}
