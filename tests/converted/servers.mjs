// The servers that are converted, and what each is asked.
//
// calls     A row has a tool's name or a method, its arguments or parameters, and a text that the answer must have.
// repeated  The row that is called 2,000 times.
// api       For each host, what its mock answers.
// files     What its granted folder holds.
// varying   What else differs between two runs, with a text to take its place.

const withSecret = (variable) => ["--secret-env", `${variable}=SECRET`];
const NOT_FOUND = [404, { message: "Not Found" }];
const TEXT = "Ünïcödé, 日本語 and 🦀.";

const filesystem = {
  source: "@modelcontextprotocol/server-filesystem@2026.8.31",
  args: ["/notes"],
  grant: ["--folder", "/notes=files"],
  files: { "a.txt": `one\ntwo\n${TEXT}\n`, "B.md": "# B\n", "_c.png": Buffer.from("89504e470d0a1a0a00ff", "hex"), "deep/er/d.txt": "x".repeat(300_000) },
  repeated: "read_text_file",
  varying: [[/(created|modified|accessed|permissions): [^\\]*/g, "$1"]],
  calls: [
    ["read_text_file", { path: "/notes/a.txt" }, TEXT],
    ["read_text_file", { path: "/notes/a.txt", head: 1 }, "one"],
    ["read_text_file", { path: "/notes/a.txt", tail: 2 }, "🦀"],
    ["read_text_file", { path: "/notes/deep/er/d.txt" }, "xxx"],
    ["read_text_file", { path: "/notes/none.txt" }, "ENOENT"],
    ["read_text_file", { path: "/etc/passwd" }, "Access denied"],
    ["read_media_file", { path: "/notes/_c.png" }, "image/png"],
    ["read_multiple_files", { paths: ["/notes/B.md", "/notes/none"] }, "# B"],
    ["write_file", { path: "/notes/new.txt", content: TEXT }, "Successfully"],
    ["write_file", { path: "/notes/new.txt", content: "over\nagain\n" }, "Successfully"],
    ["edit_file", { path: "/notes/new.txt", edits: [{ oldText: "again", newText: "anew" }] }, "+anew"],
    ["create_directory", { path: "/notes/made" }, "Successfully"],
    ["move_file", { source: "/notes/new.txt", destination: "/notes/made/moved.txt" }, "Successfully"],
    ["list_directory", { path: "/notes" }, "[DIR] made"],
    ["list_directory_with_sizes", { path: "/notes/deep/er", sortBy: "size" }, "KB"],
    ["list_directory_with_sizes", { path: "/notes" }, "B.md"],
    ["directory_tree", { path: "/notes", excludePatterns: ["*.png"] }, "moved.txt"],
    ["search_files", { path: "/notes", pattern: "**/*.txt" }, "d.txt"],
    ["get_file_info", { path: "/notes/a.txt" }, "isFile: true"],
    ["list_allowed_directories", {}, "/notes"],
  ],
};

const ada = { name: "Ada", entityType: "person", observations: [TEXT] };
const memory = {
  source: "@modelcontextprotocol/server-memory",
  repeated: "read_graph",
  calls: [
    ["read_graph", {}, "entities"],
    ["create_entities", { entities: [ada, { ...ada, name: "Charles", observations: [] }] }, "Charles"],
    ["create_relations", { relations: [{ from: "Ada", to: "Charles", relationType: "writes to" }] }, "writes to"],
    ["add_observations", { observations: [{ entityName: "Ada", contents: ["Counts."] }] }, "Counts."],
    ["add_observations", { observations: [{ entityName: "Nobody", contents: ["x"] }] }, "not found"],
    ["search_nodes", { query: "count" }, "Ada"],
    ["open_nodes", { names: ["Charles"] }, "Charles"],
    ["delete_entities", { entityNames: ["Charles"] }],
    ["resources/read", { uri: "memory://knowledge-graph" }, TEXT],
  ],
};

const everything = {
  source: "@modelcontextprotocol/server-everything",
  repeated: "echo",
  // This is Base64 of a text that has the time.
  varying: [[/"blob":"UmVzb3VyY2U[^"]*"/g, '"blob":"TIME"']],
  calls: [
    ["echo", { message: TEXT }, TEXT],
    ["get-sum", { a: 0.1, b: 0.2 }, "0.30000000000000004"],
    ["get-tiny-image", {}, "image/png"],
    ["get-annotated-message", { messageType: "error", includeImage: true }, "priority"],
    ["get-structured-content", { location: "Chicago" }, "structuredContent"],
    ["get-resource-links", { count: 2 }, "resource_link"],
    ["get-resource-reference", { resourceType: "Blob", resourceId: 2 }, "blob"],
    ["trigger-long-running-operation", { duration: 0.1, steps: 2 }, "completed"],
    ["trigger-sampling-request", { prompt: "Hi" }, "Sampled."],
    ["trigger-elicitation-request", {}, "Ada"],
    ["get-roots-list", {}, "file:///rooted"],
    ["simulate-research-query", { topic: "tides" }, "Research Report"],
    ["resources/read", { uri: "demo://resource/dynamic/text/7" }, "Resource 7"],
    ["resources/read", { uri: "demo://resource/static/document/architecture.md" }, "Architecture"],
    ["prompts/get", { name: "args-prompt", arguments: { city: "Oslo" } }, "Oslo"],
    ["prompts/get", { name: "resource-prompt", arguments: { resourceType: "Text", resourceId: "1" } }, "resource"],
    ["completion/complete", { ref: { type: "ref/prompt", name: "completable-prompt" }, argument: { name: "department", value: "E" } }, "Engineering"],
  ],
};

const thought = (thoughtNumber, more) => ({ thought: TEXT, thoughtNumber, totalThoughts: 3, nextThoughtNeeded: true, ...more });
const thinking = {
  source: "@modelcontextprotocol/server-sequential-thinking",
  repeated: "sequentialthinking",
  calls: [
    ["sequentialthinking", thought(1), '"thoughtHistoryLength":1'],
    ["sequentialthinking", thought(2, { branchFromThought: 1, branchId: "other" }), "other"],
    ["sequentialthinking", thought(4, { isRevision: true, revisesThought: 1 }), '"thoughtHistoryLength":3'],
  ],
};

const repository = { owner: "acme", repo: "tool" };
const github = {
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

const context7 = {
  source: "@upstash/context7-mcp",
  grant: withSecret("CONTEXT7_API_KEY"),
  repeated: "resolve-library-id",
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
const notion = {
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
const tavily = {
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

const brave = {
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

const firecrawl = {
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

export const SERVERS = { filesystem, memory, everything, thinking, github, context7, notion, tavily, brave, firecrawl };
