// Servers that need no network.

import { TEXT } from "./common.mjs";

export const filesystem = {
  source: "@modelcontextprotocol/server-filesystem@2026.8.31",
  args: ["/notes"],
  grant: ["--folder", "/notes=files"],
  files: { "a.txt": `one\ntwo\n${TEXT}\n`, "B.md": "# B\n", "_c.png": Buffer.from("89504e470d0a1a0a00ff", "hex"), "deep/er/d.txt": "x".repeat(300_000) },
  repeated: "read_text_file",
  varying: [[/(created|modified|accessed|permissions): [^\\"]*/g, "$1"]],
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
export const memory = {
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

export const everything = {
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
export const thinking = {
  source: "@modelcontextprotocol/server-sequential-thinking",
  repeated: "sequentialthinking",
  calls: [
    ["sequentialthinking", thought(1), '"thoughtHistoryLength":1'],
    ["sequentialthinking", thought(2, { branchFromThought: 1, branchId: "other" }), "other"],
    ["sequentialthinking", thought(4, { isRevision: true, revisesThought: 1 }), '"thoughtHistoryLength":3'],
  ],
};
