// A tool's result. None of its words becomes a link, and nothing in it is fetched.

import { isObject, parseExactly } from "../json.js";
import { link } from "../route.js";
import { el } from "../ui/dom.js";
import { number, shortened } from "../ui/format.js";
import { excerpt, labelled } from "../ui/text.js";
import { listOf } from "./schema.js";

/** SVG is left out, because it is a document and could hold a script. */
const IMAGE_TYPES = new Set(["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"]);
const AUDIO_TYPES = new Set(["audio/wav", "audio/mpeg", "audio/ogg", "audio/webm", "audio/flac", "audio/mp4"]);
/** A result may have megabytes, which a browser takes many seconds to lay out. */
const MOST_CHARACTERS = 100_000;
const MOST_BLOCKS = 100;

/** @param {Record<string, unknown>} result */
export function resultContent(result) {
  const structured = result.structuredContent;
  const blocks = listOf(result.content)
    .filter(isObject)
    .filter((block) => !repeats(block, structured));
  const omitted = blocks.length - MOST_BLOCKS;
  if (blocks.length === 0 && structured === undefined) return el("p", { class: "muted" }, "The result is empty.");
  return [
    blocks.slice(0, MOST_BLOCKS).map(contentBlock),
    result.isError === true && errorHint(),
    omitted > 0 && el("p", { class: "muted" }, `${number(omitted)} more are not shown.`),
    structured !== undefined && text("Structured content", JSON.stringify(structured, null, 2)),
  ];
}

function errorHint() {
  const activity = el("a", { href: link("activity") }, "Activity");
  const opening = "Toolbay adds its own words where it refused something. ";
  return el("p", { class: "hint" }, opening, activity, " shows each denial, and can allow it.");
}

/**
 * MCP has a tool repeat its structured content as text, for older clients.
 * @param {Record<string, unknown>} block
 * @param {unknown} structured
 */
function repeats(block, structured) {
  if (structured === undefined || typeof block.text !== "string") return false;
  try {
    return JSON.stringify(parseExactly(block.text)) === JSON.stringify(structured);
  } catch {
    return false;
  }
}

/** @param {Record<string, unknown>} block */
function contentBlock(block) {
  const { type, resource } = block;
  if (type === "text") return text("Text", String(block.text));
  if (type === "image" || type === "audio") return media(String(block.mimeType), String(block.data));
  if (type === "resource_link")
    return text("Link to a resource", [block.uri, block.name, block.description].filter(Boolean).join("\n"));
  if (type !== "resource" || !isObject(resource)) return text("Content", JSON.stringify(block, null, 2));
  if (typeof resource.text === "string") return text("Resource", `${resource.uri}\n\n${resource.text}`);
  return [text("Resource", String(resource.uri)), media(String(resource.mimeType), String(resource.blob))];
}

/**
 * @param {string} label
 * @param {string} content
 */
function text(label, content) {
  const isCut = content.length > MOST_CHARACTERS;
  const extent = isCut ? `: the first ${number(MOST_CHARACTERS)} of ${number(content.length)} characters` : "";
  return excerpt(`${label}, from the plugin${extent}`, shortened(content, MOST_CHARACTERS));
}

/**
 * @param {string} type
 * @param {string} base64
 */
function media(type, base64) {
  const isImage = IMAGE_TYPES.has(type);
  if (!isImage && !AUDIO_TYPES.has(type)) {
    return text("Data of a type that is not shown", `${type}, about ${number(Math.floor(base64.length * 0.75))} bytes`);
  }
  const player = isImage ? el("img", { alt: "The image that the tool returned" }) : el("audio", { controls: true });
  player.addEventListener("error", () =>
    player.replaceWith(el("p", { class: "muted" }, `It cannot be read as ${type}.`)),
  );
  player.src = `data:${type};base64,${base64}`;
  return labelled(`${isImage ? "Image" : "Audio"}, from the plugin`, el("div", { class: "media" }, player));
}
