// Servers on loopback for plugins to reach.

import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";

/** `answer` is given each request, with its `body`, and gives the text of the response, or null for none. */
export async function serve(t, answer, type = "text/plain") {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const received = { method: request.method, url: request.url, headers: request.headers, body: await text(request) };
    requests.push(received);
    const content = answer(received);
    const withoutContent = request.method === "POST" ? 202 : 405;
    response.writeHead(content === null ? withoutContent : 200, { "content-type": type });
    response.end(content);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

/** An MCP server with these tools. Each call is answered with the tool's `result`, and its arguments are kept. */
export async function serveMcp(t, tools) {
  const calls = [];
  function resultOf({ method, params }) {
    if (method === "initialize") {
      return { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "test", version: "1" } };
    }
    if (method === "tools/list") {
      return {
        tools: tools.map(({ name, description, schema }) => ({
          name,
          description,
          inputSchema: schema ?? { type: "object" },
        })),
      };
    }
    if (method !== "tools/call") return undefined;
    calls.push(params.arguments);
    return (
      tools.find(({ name }) => name === params.name).result ?? {
        content: [{ type: "text", text: `call ${calls.length}` }],
      }
    );
  }
  function answer({ body }) {
    const message = JSON.parse(body || "{}");
    if (message.id === undefined) return null;
    const result = resultOf(message);
    const outcome = result ? { result } : { error: { code: -32601, message: "no such method" } };
    return JSON.stringify({ jsonrpc: "2.0", id: message.id, ...outcome });
  }
  const { origin } = await serve(t, answer, "application/json");
  return { url: `${origin}/mcp`, calls };
}

/** Installs and grants such a server, from the command line. */
export async function installMcp(t, bay, name, tools) {
  const server = await serveMcp(t, tools);
  await bay.run("install", `mcp:${server.url}`, "--name", name);
  await bay.run("grant", name, "--yes");
  return server;
}

/** An OpenAPI document with one operation, which takes a Bearer token. */
export function billingApi(origin) {
  const operation = {
    operationId: "listInvoices",
    summary: "Lists the invoices.",
    responses: { 200: { description: "The list." } },
  };
  return JSON.stringify({
    openapi: "3.0.3",
    info: { title: "Billing", version: "2.4.0" },
    servers: [{ url: origin }],
    security: [{ token: [] }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths: { "/invoices": { get: operation } },
  });
}
