// The page that stands for a chat client. It reaches Toolbay from the browser, across origins.

/* global document, window */

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
  getToolUiResourceUri,
  isToolVisibilityAppOnly,
} from "@modelcontextprotocol/ext-apps/app-bridge";

const HOST_INFO = { name: "apps-check", version: "1.0.0" };
/** The view gets no network, so whatever it shows has come over the bridge. */
const VIEW_POLICY = "default-src 'none'; script-src 'unsafe-inline'";

let client;

/** Returns the revision that was agreed. */
async function connect({ url, mode }) {
  const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } } };
  client = new Client(HOST_INFO, { capabilities, versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  return client.getNegotiatedProtocolVersion();
}

/** What the bridge's own functions make of the server's lists. */
async function offeredApps() {
  const { tools } = await client.listTools();
  const { resources } = await client.listResources();
  return {
    viewsOfTools: tools.filter(getToolUiResourceUri).map((tool) => [tool.name, getToolUiResourceUri(tool)]),
    appOnlyTools: tools.filter(isToolVisibilityAppOnly).map(({ name }) => name),
    views: resources.filter(({ mimeType }) => mimeType === RESOURCE_MIME_TYPE).map(({ uri }) => uri),
  };
}

async function readView(uri) {
  const { contents } = await client.readResource({ uri });
  const [{ mimeType, text }] = contents;
  if (mimeType !== RESOURCE_MIME_TYPE) throw new Error(`${uri} has the type ${mimeType}, and so is no view`);
  return text;
}

/** Puts a view into a sandboxed frame, and returns its bridge once the view has greeted that. */
async function showView(html) {
  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", "allow-scripts");
  frame.setAttribute("csp", VIEW_POLICY);
  document.body.append(frame);

  const bridge = new AppBridge(client, HOST_INFO, { serverTools: {} });
  const initialized = new Promise((resolve) => bridge.addEventListener("initialized", resolve));
  // The view greets only once, so the bridge must listen before the view loads.
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  await initialized;
  return bridge;
}

/** Calls a tool as a model would, and hands its input and result to its view, if it has one. */
async function callTool(call) {
  const { tools } = await client.listTools();
  const uri = getToolUiResourceUri(tools.find(({ name }) => name === call.name) ?? {});
  if (!uri) return client.callTool(call);

  const bridge = await showView(await readView(uri));
  await bridge.sendToolInput({ arguments: call.arguments });
  const result = await client.callTool(call);
  await bridge.sendToolResult(result);
  return result;
}

window.host = { connect, offeredApps, readView, callTool };
