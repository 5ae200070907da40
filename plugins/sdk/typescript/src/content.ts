/** The pieces of results: content blocks, resource contents and prompt messages. */

import { type Resource, resourceDefinition } from "./definition.ts";
import { type JsonObject, extra, unlessEmpty } from "./json.ts";
import type * as wit from "./wit.ts";

export function payload(data: string | Uint8Array): wit.Payload {
  if (typeof data === "string") return { tag: "text", val: data };
  if (data instanceof Uint8Array) return { tag: "blob", val: data };
  throw new TypeError(`expected a string or a Uint8Array, not ${typeof data}`);
}

export interface ContentOptions {
  /** Who this is for. */
  audience?: ("user" | "assistant")[];
  /** How much this matters, from 0 to 1. */
  priority?: number;
  /** When this last changed, in ISO 8601. */
  lastModified?: string;
  /** The members of `_meta`. */
  meta?: JsonObject;
}

/** One piece of a tool's result or of a prompt. */
export class Content implements wit.Content {
  readonly block: wit.Block;
  readonly extra: string | undefined;

  private constructor(block: wit.Block, options: ContentOptions | undefined) {
    this.block = block;
    if (!options) return;
    const { meta, ...annotations } = options;
    this.extra = extra({ annotations: unlessEmpty(annotations), _meta: meta });
  }

  static text(text: string, options?: ContentOptions): Content {
    return new Content({ tag: "text", val: String(text) }, options);
  }

  /** An image, from its raw bytes. */
  static image(data: Uint8Array, mimeType: string, options?: ContentOptions): Content {
    return new Content({ tag: "image", val: { data, mimeType } }, options);
  }

  /** A sound, from its raw bytes. */
  static audio(data: Uint8Array, mimeType: string, options?: ContentOptions): Content {
    return new Content({ tag: "audio", val: { data, mimeType } }, options);
  }

  /** A pointer to a resource that the client may read. */
  static link(resource: Resource, options?: ContentOptions): Content {
    return new Content({ tag: "link", val: resourceDefinition(resource) }, options);
  }

  /** A resource's contents, in place. */
  static embedded(uri: string, contents: Contents, options?: ContentOptions): Content {
    return new Content({ tag: "embedded", val: contentsAt(uri, contents) }, options);
  }
}

export function toContent(content: string | Content): Content {
  return content instanceof Content ? content : Content.text(content);
}

export interface ContentsOptions {
  /** A URI other than the one that was read. */
  uri?: string;
  /** A type other than the definition's. */
  mimeType?: string;
  /** Lets the caller's client keep the contents for `ms`, or with `everyone` any cache, for any caller. */
  cache?: { ms: number; everyone?: boolean };
  /** The members of `_meta`. */
  meta?: JsonObject;
}

/** What a resource holds, for when text or bytes alone will not do. */
export class Contents {
  readonly payload: wit.Payload;
  readonly options: ContentsOptions;

  constructor(data: string | Uint8Array, options: ContentsOptions = {}) {
    this.payload = payload(data);
    this.options = options;
  }
}

/** Contents take the definition's `_meta`, because clients read an app's settings from them. */
export function contentsAt(uri: string, contents: Contents, definition?: Resource): wit.ResourceContents {
  const { options } = contents;
  return {
    uri: options.uri ?? uri,
    mimeType: options.mimeType ?? definition?.mimeType,
    payload: contents.payload,
    extra: extra({ _meta: unlessEmpty({ ...definition?.meta, ...options.meta }) }),
  };
}

/** One message of a prompt. */
export class Message implements wit.Message {
  readonly role: "user" | "assistant";
  readonly content: Content;

  private constructor(role: Message["role"], content: string | Content) {
    this.role = role;
    this.content = toContent(content);
  }

  /** Something that the user says. */
  static user(content: string | Content): Message {
    return new Message("user", content);
  }

  /** Something that the model says. */
  static assistant(content: string | Content): Message {
    return new Message("assistant", content);
  }
}
