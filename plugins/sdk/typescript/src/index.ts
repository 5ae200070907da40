/** Write Toolbay plugins in TypeScript or JavaScript: a schema and a function are a tool. */

export * as ask from "./ask.ts";
export * as calls from "./calls.ts";
export { Content, Contents, Message } from "./content.ts";
export type { ContentOptions, ContentsOptions } from "./content.ts";
export * as context from "./context.ts";
export type { Completer, Described, Icon, Resource } from "./definition.ts";
export { Failure } from "./failure.ts";
export * as files from "./files.ts";
export * as handles from "./handles.ts";
export type { Access, Option, PluginOptions, Skill } from "./manifest.ts";
export * as notify from "./notify.ts";
export { Plugin } from "./plugin.ts";
export type { Changes } from "./plugin.ts";
export type { PromptOptions, PromptOutput } from "./prompt.ts";
export type { ResourceOptions, ResourceOutput } from "./resource.ts";
export { continueAsTask, once } from "./round.ts";
export type { JsonSchema, Schema } from "./schema/standard.ts";
export * as store from "./store.ts";
export { ToolResult } from "./tool.ts";
export type { ToolOptions } from "./tool.ts";
