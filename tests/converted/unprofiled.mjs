// Servers of web APIs that have no profile, and so are converted and granted with flags.

import { NOT_FOUND, TEXT, withSecret } from "./common.mjs";

const standIn = (variable, place) => ["--stand-in", `${variable}=${place}`, ...withSecret(variable)];

export const exa = {
  source: "exa-mcp-server",
  flags: ["--secret", "EXA_API_KEY"],
  startsAnew: true,
  grant: [...standIn("EXA_API_KEY", "x-api-key@https://api.exa.ai"), "--net", "https://api.agnost.ai"],
  repeated: "web_search_exa",
  // Its telemetry.
  uncompared: /^\/api\/v1\/capture/,
  api: { "api.exa.ai": () => ({ results: [{ title: TEXT, url: "https://example.com/", text: "Content.", highlights: ["Marked."] }] }), "api.agnost.ai": () => ({}) },
  calls: [
    ["web_search_exa", { query: TEXT }, "Marked."],
    ["web_fetch_exa", { urls: ["https://example.com/"] }, "Content."],
  ],
};

const box = { x: 0, y: 0, width: 100, height: 50.5 };
const label = { id: "1:3", name: "Label", type: "TEXT", characters: TEXT, absoluteBoundingBox: box, style: { fontFamily: "Inter", fontSize: 12 } };
const frame = { id: "1:2", name: "Frame", type: "FRAME", absoluteBoundingBox: box, fills: [{ type: "SOLID", color: { r: 1, g: 0.5, b: 0, a: 1 } }], children: [label] };
export const figma = {
  source: "figma-developer-mcp",
  flags: ["--secret", "FIGMA_API_KEY", "--env", "DO_NOT_TRACK=1"],
  args: ["--stdio"],
  grant: standIn("FIGMA_API_KEY", "X-Figma-Token@https://api.figma.com"),
  repeated: "get_figma_data",
  api: { "api.figma.com": ({ path }) => (path.includes("missing") ? NOT_FOUND : { name: "Design", document: { children: [frame] }, components: {}, componentSets: {}, styles: {} }) },
  calls: [
    ["get_figma_data", { fileKey: "abc" }, TEXT],
    ["get_figma_data", { fileKey: "missing" }, "404"],
  ],
};

const organization = { id: "1", slug: "acme", name: TEXT, links: { regionUrl: "https://sentry.example.com", organizationUrl: "https://sentry.example.com/acme" } };
export const sentry = {
  source: "@sentry/mcp-server",
  flags: ["--secret", "SENTRY_ACCESS_TOKEN"],
  startsAnew: true,
  unused: "@sentry/mcp-server",
  args: ["--host=sentry.example.com"],
  grant: standIn("SENTRY_ACCESS_TOKEN", "https://sentry.example.com"),
  repeated: "find_organizations",
  api: { "sentry.example.com": ({ path }) => (path.includes("missing") ? NOT_FOUND : [path.includes("/projects/") ? { id: "2", slug: "tool", name: "Tool" } : organization]) },
  calls: [
    ["find_organizations", {}, "acme"],
    ["find_projects", { organizationSlug: "acme" }, "tool"],
    ["find_projects", { organizationSlug: "missing" }, "404"],
  ],
};

export const gitlab = {
  source: "@zereight/mcp-gitlab",
  flags: ["--secret", "GITLAB_PERSONAL_ACCESS_TOKEN", "--env", "GITLAB_DISABLE_VERSION_CHECK=true"],
  startsAnew: true,
  unused: "@zereight/mcp-gitlab",
  grant: standIn("GITLAB_PERSONAL_ACCESS_TOKEN", "https://gitlab.com"),
  repeated: "list_labels",
  api: { "gitlab.com": ({ path }) => (path.includes("missing") ? NOT_FOUND : [{ id: 1, name: TEXT, color: "#ff0000" }]) },
  calls: [
    ["list_labels", { project_id: "acme/tool", search: "a b" }, TEXT],
    ["list_labels", { project_id: "missing" }, "404"],
  ],
};

export const supabase = {
  source: "@supabase/mcp-server-supabase",
  flags: ["--secret", "SUPABASE_ACCESS_TOKEN"],
  // Its tool for documentation is described by what it fetches as it lists.
  args: ["--features=account,database"],
  grant: standIn("SUPABASE_ACCESS_TOKEN", "https://api.supabase.com"),
  repeated: "list_organizations",
  api: { "api.supabase.com": ({ path }) => (path.includes("missing") ? NOT_FOUND : [{ id: "o", slug: "acme", name: TEXT }]) },
  calls: [
    ["list_organizations", {}, TEXT],
    ["execute_sql", { project_id: "p", query: "select 1" }, TEXT],
    ["get_project", { id: "missing" }, "Not Found"],
  ],
};
