/** Turns HTML into Markdown for a model to read: little is escaped, and links are absolute. */

import { type ChildNode, type Element, type ParentNode, isTag, isText } from "domhandler";
import { DomUtils, parseDocument } from "htmlparser2";
import { isClutter, mainContent } from "./readable.ts";

const CONTAINERS = new Set(
  ("html body main article section div p header footer aside address figure figcaption details summary " +
    "form fieldset center dl dt dd li caption thead tbody tfoot tr td th").split(" "),
);
const MARKS = new Map(Object.entries({ strong: "**", b: "**", em: "*", i: "*", del: "~~", s: "~~" }));

/** Stands for an indent or a space in code, which tidying must leave alone. Parsed text holds none. */
const HARD_SPACE = "\0";
/** Likewise for the start of a line of code, which keeps an empty one. */
const HARD_LINE = "\x01";

function tidy(text: string): string {
  return text.replace(/ {2,}/g, " ").replace(/ ?\n ?/g, "\n").replace(/\n{3,}/g, "\n\n").trim();
}

function block(text: string): string {
  return `\n\n${text}\n\n`;
}

function oneLine(text: string): string {
  return tidy(text).replace(/\n+/g, " ");
}

/** Wraps the text but not the space around it, which Markdown wants outside its marks. */
function around(text: string, wrap: (inner: string) => string): string {
  const inner = oneLine(text);
  if (!inner) return text;
  const edge = (character: string | undefined): string => (character === "\n" ? "\n\n" : character === " " ? " " : "");
  return edge(text[0]) + wrap(inner) + edge(text.at(-1));
}

/** A run of backticks longer than any in `code`. */
function fence(code: string, least: number): string {
  return "`".repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function verbatim(node: ChildNode): string {
  if (isText(node)) return node.data;
  if (!isTag(node) || isClutter(node)) return "";
  return node.name === "br" ? "\n" : node.children.map(verbatim).join("");
}

function codeBlock(pre: Element): string {
  const code = verbatim(pre).replace(/^\r?\n/, "").trimEnd();
  const classes = [pre, ...pre.children.filter(isTag)].map(({ attribs }) => attribs.class).join(" ");
  const language = /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? "";
  const lines = code.split(/\r?\n/).map((line) => HARD_LINE + line.replaceAll(" ", HARD_SPACE));
  return block([fence(code, 3) + language, ...lines, fence(code, 3)].join("\n"));
}

function childrenNamed(parent: Element, ...names: string[]): Element[] {
  return parent.children.filter(isTag).filter((child) => names.includes(child.name) && !isClutter(child));
}

class Converter {
  readonly #base: string;

  constructor(base: string) {
    this.#base = base;
  }

  children(parent: ParentNode): string {
    return parent.children.map((node) => this.#node(node)).join("");
  }

  #node(node: ChildNode): string {
    // eslint-disable-next-line no-control-regex -- a page must not hold the two stand-ins
    if (isText(node)) return node.data.replace(/[\s\0\x01]+/g, " ");
    if (!isTag(node) || isClutter(node)) return "";
    switch (node.name) {
      case "br":
        return "\n";
      case "hr":
        return block("---");
      case "pre":
        return codeBlock(node);
      case "code":
      case "kbd":
        return around(verbatim(node), (code) => (code.includes("`") ? `${fence(code, 1)} ${code} ${fence(code, 1)}` : `\`${code}\``));
      case "a":
        return this.#link(node);
      case "img":
        return this.#image(node);
      case "ul":
      case "ol":
        return this.#list(node);
      case "table":
        return this.#table(node);
      case "blockquote":
        return block(tidy(this.children(node)).replace(/^/gm, "> "));
    }
    const text = this.children(node);
    const mark = MARKS.get(node.name);
    if (mark) return around(text, (inner) => mark + inner + mark);
    if (/^h[1-6]$/.test(node.name)) return text.trim() && block(`${"#".repeat(Number(node.name[1]))} ${oneLine(text)}`);
    return CONTAINERS.has(node.name) ? block(text) : text;
  }

  /** Nothing for a place in this page, or for what cannot be followed. */
  #target(reference: string | undefined): string | undefined {
    const url = reference && !reference.startsWith("#") ? absolute(reference, this.#base) : undefined;
    return url && /^(https?|mailto):/.test(url) ? url.replaceAll("(", "%28").replaceAll(")", "%29") : undefined;
  }

  #link(link: Element): string {
    const text = this.children(link);
    const target = this.#target(link.attribs.href);
    if (target) return around(text, (inner) => `[${inner}](${target})`);
    // The permalinks beside headings.
    return /^[\s#¶§\u200b]*$/.test(text) ? "" : text;
  }

  #image({ attribs }: Element): string {
    const alt = oneLine(attribs.alt ?? "");
    const target = this.#target(attribs.src);
    return alt && target ? `![${alt}](${target})` : alt;
  }

  #list(list: Element): string {
    let number = parseInt(list.attribs.start ?? "") || 1;
    const items = list.children.flatMap((child) => {
      const text = tidy(this.#node(child)).replace(/\n\n(?=(-|\d+\.) )/g, "\n");
      if (!text) return [];
      const isItem = isTag(child) && child.name === "li";
      const bullet = !isItem ? HARD_SPACE.repeat(3) : list.name === "ol" ? `${number++}. ` : "- ";
      return bullet + text.replace(/\n(?!\n)/g, `\n${HARD_SPACE.repeat(bullet.length)}`);
    });
    return block(items.join("\n"));
  }

  #table(table: Element): string {
    const sections = [table, ...childrenNamed(table, "thead", "tbody", "tfoot")];
    const cells = sections.flatMap((section) => childrenNamed(section, "tr")).map((row) => childrenNamed(row, "th", "td"));
    const laysOutPage = cells.every((row) => row.length < 2) || DomUtils.existsOne(({ name }) => name === "table" || name === "pre", table.children);
    if (laysOutPage) return block(this.children(table));
    const spanned = (cell: Element): string[] => Array<string>(Math.min(Math.max(parseInt(cell.attribs.colspan ?? "") || 1, 1), 20) - 1).fill("");
    const [head = [], ...body] = cells.map((row) => row.flatMap((cell) => [oneLine(this.children(cell)).replaceAll("|", "\\|"), ...spanned(cell)]));
    const width = body.reduce((most, row) => Math.max(most, row.length), head.length);
    const rows = [Array.from({ length: width }, (_, at) => head[at] ?? ""), Array<string>(width).fill("---"), ...body];
    const caption = childrenNamed(table, "caption").map((element) => this.#node(element));
    return caption.join("") + block(rows.map((row) => `| ${row.join(" | ")} |`).join("\n"));
  }
}

function absolute(reference: string, base: string): string | undefined {
  try {
    return new URL(reference, base).href;
  } catch {
    return undefined;
  }
}

/** The readable part of the page at `url`, under its title unless it has a heading of its own. */
export function toMarkdown(html: string, url: string): string {
  const page = parseDocument(html);
  const head = DomUtils.findOne(({ name }) => name === "head", page.children) ?? page;
  const inHead = (name: string): Element | undefined => DomUtils.getElementsByTagName(name, head, true, 1)[0];
  const base = absolute(inHead("base")?.attribs.href ?? "", url) ?? url;
  const text = tidy(new Converter(base).children(mainContent(page)));
  const title = oneLine(DomUtils.textContent(inHead("title") ?? []));
  const titled = title && !/^# /m.test(text) ? `# ${title}\n\n${text}` : text;
  return titled.replaceAll(HARD_SPACE, " ").replaceAll(HARD_LINE, "").trim();
}
