// The benchmark's tools on the official TypeScript SDK.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const args = process.argv.slice(2);
const docs = args.at(-1);

const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The ten best documents by BM25, read anew on each call. */
function search(query) {
  const terms = [...new Set(words(query))];
  const ids = readdirSync(docs, { recursive: true }).filter((id) => id.endsWith(".md"));
  const documents = ids.sort().map((id) => {
    const all = words(readFileSync(join(docs, id), "utf8"));
    const counts = terms.map(() => 0);
    for (const word of all) {
      const term = terms.indexOf(word);
      if (term >= 0) counts[term] += 1;
    }
    return { id, length: all.length, counts };
  });
  const usual = Math.max(documents.reduce((sum, { length }) => sum + length, 0) / documents.length, 1);
  const rarities = terms.map((_, term) => {
    const having = documents.filter(({ counts }) => counts[term] > 0).length;
    return Math.log(1 + (documents.length - having + 0.5) / (having + 0.5));
  });
  const scored = documents.map(({ id, length, counts }) => {
    const damping = 1.2 * (0.25 + (0.75 * length) / usual);
    return { id, score: counts.reduce((sum, count, term) => sum + (rarities[term] * count) / (count + damping), 0) };
  });
  const ranked = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return { results: ranked.slice(0, 10).map(({ id }) => ({ id })) };
}

// Over HTTP the SDK makes a server for each request, so the schemas are built once, out here.
const ECHO = { description: "Repeats the text.", inputSchema: z.object({ text: z.string() }) };
const FILL = { description: "Returns that many bytes.", inputSchema: z.object({ bytes: z.int().nonnegative() }) };
const SEARCH = {
  description: "Searches the documents.",
  inputSchema: z.object({ query: z.string() }),
  outputSchema: z.object({ results: z.array(z.object({ id: z.string() })) }),
};

const textResult = (text) => ({ content: [{ type: "text", text }] });

function newServer() {
  const server = new McpServer({ name: "typescript-peer", version: "1.0.0" });
  server.registerTool("echo", ECHO, ({ text }) => textResult(text));
  server.registerTool("fill", FILL, ({ bytes }) => textResult("x".repeat(bytes)));
  server.registerTool("search", SEARCH, ({ query }) => {
    const structuredContent = search(query);
    return { ...textResult(JSON.stringify(structuredContent)), structuredContent };
  });
  return server;
}

async function serveHttp(port) {
  // Imported here so that they add nothing to the start-up time and memory on stdio.
  const { createServer } = await import("node:http");
  const { localhostHostValidation, localhostOriginValidation, toNodeHandler } = await import("@modelcontextprotocol/node");
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const handle = toNodeHandler(createMcpHandler(newServer, { responseMode: "json" }));
  createServer({ noDelay: true, keepAliveTimeout: 0 }, (request, response) => {
    if (request.url !== "/mcp") response.writeHead(404).end();
    else if (guards.every((guard) => guard(request, response))) handle(request, response);
  }).listen(port, "127.0.0.1");
}

if (args[0] === "stdio" && args.length === 2) {
  serveStdio(newServer);
} else if (args[0] === "http" && args.length === 3) {
  await serveHttp(Number(args[1]));
} else {
  process.stderr.write("usage: typescript.mjs stdio DOCS | http PORT DOCS\n");
  process.exitCode = 2;
}
