import { Failure, Plugin, context, store } from "@toolbay/sdk";
import * as z from "zod";
import { download } from "./download.ts";
import { toMarkdown } from "./markdown.ts";
import { paginate } from "./pages.ts";

const PAGE_LENGTH = 20_000;
const KEEP_MS = 5 * 60_000;

interface Document {
  url: string;
  pages: string[];
}

function resolve(url: string): string {
  let resolved: URL;
  try {
    resolved = new URL(url, context.option("site"));
  } catch {
    throw Failure.invalid(`${url} is not a URL; give a whole one, such as https://example.com/page`);
  }
  if (!["http:", "https:"].includes(resolved.protocol)) throw Failure.invalid(`${url} is not an http or https URL`);
  resolved.hash = "";
  return resolved.href;
}

async function load(wanted: string): Promise<Document> {
  const { url, text, isHtml } = await download(wanted);
  return { url, pages: paginate(isHtml ? toMarkdown(text, url) : text, PAGE_LENGTH) };
}

/** A copy only saves a download, so a store that is full or refuses the key fails no call. */
function unlessRefused<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

/** Later pages come from the copy that the first was cut from, so they fit it even if the site changes. */
async function open(url: string, page: number): Promise<Document> {
  const kept = page > 1 && unlessRefused(() => store.caller.get<Document>(url));
  if (kept) return kept;
  const document = await load(url);
  unlessRefused(() => (document.pages.length > 1 ? store.caller.expiring(KEEP_MS).set(url, document) : store.caller.delete(url)));
  return document;
}

const plugin = new Plugin({
  options: { site: { description: "The URL of a site to read. Relative URLs start from it." } },
  access: [{ net: "{site}", reason: "To fetch the site's pages." }],
});

plugin.tool(
  "fetch_page",
  {
    title: "Fetch a web page",
    description:
      "Fetches a web page as Markdown, or text or JSON as it is, from a site that the operator allows. " +
      "A long document comes in pages, and the first line says which of how many.",
    input: z.object({
      url: z.string().describe("The http or https URL to fetch."),
      page: z.int().min(1).default(1).describe("Which page of a long document to return."),
    }),
    readOnly: true,
    openWorld: true,
  },
  async ({ url: wanted, page }) => {
    const { url, pages } = await open(resolve(wanted), page);
    if (page > pages.length) throw Failure.invalid(`${url} has no page ${page}; the last is ${pages.length}`);
    const next = page < pages.length ? `\n\nTo read on, call fetch_page again with page ${page + 1}.` : "";
    return `Page ${page} of ${pages.length} of ${url}\n\n${pages[page - 1] || "(The page has no text.)"}${next}`;
  },
);

export default plugin;
