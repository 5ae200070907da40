// Servers of web APIs that have a profile.

import { NOT_FOUND, TEXT, withSecret } from "./common.mjs";

const repository = { owner: "acme", repo: "tool" };
export const github = {
  source: "@modelcontextprotocol/server-github@2025.4.8",
  grant: withSecret("GITHUB_PERSONAL_ACCESS_TOKEN"),
  repeated: "get_issue",
  api: {
    "api.github.com": ({ method, path, body }) => {
      if (path.endsWith("/404")) return NOT_FOUND;
      if (path.endsWith("/422")) return [422, { message: "Validation Failed" }];
      if (path.includes("/issues?")) return Array.from({ length: 200 }, (_, number) => ({ number, title: TEXT }));
      return method === "GET" ? { number: 7, title: TEXT, path } : [201, { number: 8, ...JSON.parse(body) }];
    },
  },
  calls: [
    ["get_issue", { ...repository, issue_number: 7 }, TEXT],
    ["get_issue", { ...repository, issue_number: 404 }, "Not Found"],
    ["update_issue", { ...repository, issue_number: 422, state: "closed" }, "Validation"],
    ["create_issue", { ...repository, title: TEXT, labels: ["a b", "c&d"] }, "c&d"],
    ["add_issue_comment", { ...repository, issue_number: 7, body: "x".repeat(20_000) }, "xxx"],
    ["list_issues", { ...repository, labels: ["a b", "ü"], per_page: 100 }, "199"],
    ["search_code", { q: "a+b language:c++ é" }, "%C3%A9"],
  ],
};

export const context7 = {
  source: "@upstash/context7-mcp",
  grant: withSecret("CONTEXT7_API_KEY"),
  repeated: "resolve-library-id",
  uncompared: /experimental-tools/,
  api: {
    "context7.com": ({ path }) => {
      if (path.includes("missing")) return NOT_FOUND;
      return path.includes("/search") ? { results: [{ id: "/acme/tool", title: TEXT, description: "A tool.", totalSnippets: 1234, trustScore: 9 }] } : `Docs: ${TEXT}`;
    },
  },
  calls: [
    ["resolve-library-id", { libraryName: "tool", query: TEXT }, "/acme/tool"],
    ["query-docs", { libraryId: "/acme/tool", query: "how to" }, "Docs:"],
    ["query-docs", { libraryId: "/acme/missing", query: "how to" }, "Not Found"],
  ],
};

const PAGE = "0123abcd-0123-4abc-8abc-0123456789ab";
export const notion = {
  source: "@notionhq/notion-mcp-server",
  grant: withSecret("NOTION_TOKEN"),
  repeated: "API-get-self",
  api: { "api.notion.com": ({ path, body }) => (path.includes("/blocks/") ? NOT_FOUND : { object: "user", name: TEXT, path, body }) },
  calls: [
    ["API-get-self", {}, TEXT],
    ["API-get-users", { page_size: 5 }, "page_size=5"],
    ["API-post-search", { query: TEXT, filter: { property: "object", value: "page" } }, "filter"],
    ["API-patch-page", { page_id: PAGE, archived: true }, "archived"],
    ["API-retrieve-a-block", { block_id: PAGE }, "Not Found"],
  ],
};

const found = { title: TEXT, url: "https://example.com/", content: "Content.", raw_content: "Raw.", description: "Described.", score: 0.5 };
export const tavily = {
  source: "tavily-mcp",
  grant: withSecret("TAVILY_API_KEY"),
  repeated: "tavily_search",
  api: {
    "api.tavily.com": ({ path, body }) => (body.includes("refused") ? [401, { detail: { error: "Unauthorized" } }] : { base_url: "example.com", results: [path === "/map" ? found.url : found] }),
  },
  calls: [
    ["tavily_search", { query: TEXT, max_results: 5 }, "Content."],
    ["tavily_search", { query: "refused" }, "isError"],
    ["tavily_extract", { urls: [found.url] }, "Raw."],
    ["tavily_crawl", { url: found.url }, "Raw."],
    ["tavily_map", { url: found.url }, found.url],
  ],
};

export const brave = {
  source: "@brave/brave-search-mcp-server",
  grant: withSecret("BRAVE_API_KEY"),
  repeated: "brave_web_search",
  api: { "api.search.brave.com": ({ path }) => (path.includes("refused") ? [429, { error: "Too many" }] : { web: { results: [found] }, results: [found] }) },
  calls: [
    ["brave_web_search", { query: TEXT, count: 3 }, "Described."],
    ["brave_web_search", { query: "refused" }, "429"],
    ["brave_news_search", { query: "news", freshness: "pd" }, "Described."],
    ["brave_video_search", { query: "videos" }, "Described."],
  ],
};

export const firecrawl = {
  source: "firecrawl-mcp",
  grant: withSecret("FIRECRAWL_API_KEY"),
  repeated: "firecrawl_scrape",
  api: {
    "api.firecrawl.dev": ({ body }) =>
      body.includes("refused") ? [402, { success: false, error: "No credits" }] : { success: true, links: [found], data: { markdown: TEXT, web: [found], remainingCredits: 5 } },
  },
  calls: [
    ["firecrawl_scrape", { url: found.url, formats: ["markdown"] }, TEXT],
    ["firecrawl_scrape", { url: "https://example.com/refused" }, "No credits"],
    ["firecrawl_map", { url: found.url, limit: 3 }, found.url],
    ["firecrawl_search", { query: TEXT }, "Described."],
    ["firecrawl_credit_usage", {}, "remainingCredits"],
  ],
};
