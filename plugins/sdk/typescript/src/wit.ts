/** The types of the package `toolbay:plugin`, in the shapes that the bindings give them. */

export interface Case<Tag extends string, Value> {
  tag: Tag;
  val: Value;
}

export type Result<T, E> = Case<"ok", T> | Case<"err", E>;
export type Payload = Case<"text", string> | Case<"blob", Uint8Array>;
export type InputKind = "form" | "url" | "sampling" | "roots";
export type Level = "debug" | "info" | "notice" | "warning" | "error" | "critical" | "alert" | "emergency";
export type ListKind = "tools" | "resources" | "prompts";
export type Scope = "plugin" | "caller";
export type TaskSupport = "never" | "optional" | "always";

export interface Common {
  name: string;
  title?: string;
  description?: string;
  extra?: string;
}

export interface ToolDefinition extends Common {
  inputSchema: string;
  outputSchema?: string;
  task: TaskSupport;
}

export interface ResourceDefinition extends Common {
  uri: string;
  mimeType?: string;
}

export interface TemplateDefinition extends Common {
  uriTemplate: string;
  mimeType?: string;
  listable: boolean;
}

export interface PromptDefinition extends Common {
  arguments: { name: string; description?: string; required: boolean; extra?: string }[];
}

export interface Offer {
  tools: ToolDefinition[];
  resources: ResourceDefinition[];
  templates: TemplateDefinition[];
  prompts: PromptDefinition[];
  skills: { files: { path: string; payload: Payload }[] }[];
}

export type Access =
  | Case<"read" | "write" | "net" | "env" | "allow", string>
  | Case<"secret", { origin: string; header: string; prefix: string }>;

export interface CacheHint {
  ttlMs: bigint;
  forEveryone: boolean;
}

export interface Manifest {
  version: string;
  instructions?: string;
  offer: Offer;
  options: { name: string; description: string; defaultValue?: string; required: boolean }[];
  requests: { access: Access; reason: string }[];
  listCache?: CacheHint;
  extra?: string;
}

export interface ResourceContents {
  uri: string;
  mimeType?: string;
  payload: Payload;
  extra?: string;
}

export type Block =
  | Case<"text", string>
  | Case<"image" | "audio", { data: Uint8Array; mimeType: string }>
  | Case<"link", ResourceDefinition>
  | Case<"embedded", ResourceContents>;

export interface Content {
  block: Block;
  extra?: string;
}

export interface ToolResult {
  content: Content[];
  structured?: string;
  isError: boolean;
  extra?: string;
}

export interface ReadResult {
  contents: ResourceContents[];
  cache?: CacheHint;
  extra?: string;
}

export interface Message {
  role: "user" | "assistant";
  content: Content;
}

export interface InputRequest {
  key: string;
  kind: InputKind;
  params: string;
}

export interface Failure {
  kind: "invalid-params" | "not-found" | "internal";
  message: string;
  data?: string;
}

export type Interruption =
  | Case<"ask", { requests: InputRequest[]; state?: string }>
  | Case<"continue-as-task", string | undefined>
  | Case<"fail", Failure>;
