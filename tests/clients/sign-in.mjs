// Usage: sign-in.mjs TOOLBAY PARITY_WASM
// In each era the official TypeScript client, which knows only Toolbay's URL, finds the issuer from
// the 401, signs in, and signs in again for a wider scope after a 403.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { checkInOrder, CLIENT_NAME, connect, ERAS, newClient, textOf } from "./harness.mjs";
import { startIssuer } from "./issuer.mjs";

const [toolbay, parityWasm] = process.argv.slice(2);
assert.ok(parityWasm, "usage: sign-in.mjs TOOLBAY PARITY_WASM");

const SUBJECT = "ada";
const BASE_SCOPE = "tools:use";
const ECHO_SCOPE = "tools:echo";

/** Keeps credentials in memory. As the browser, it reads the issuer's redirect without following it. */
function newProvider(redirectUrl) {
  const saved = {};
  return {
    redirectUrl,
    clientMetadata: { client_name: CLIENT_NAME, redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
    async redirectToAuthorization(url) {
      const response = await fetch(url, { redirect: "manual" });
      assert.equal(response.status, 302, await response.text());
      saved.callback = new URL(response.headers.get("location")).searchParams;
    },
    callback: () => saved.callback,
  };
}

/** `public_url` holds the port, so it has to be known before Toolbay starts. */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function listening(server) {
  return new Promise((resolve, reject) => {
    createInterface({ input: server.stderr }).on("line", (line) => {
      process.stderr.write(`${line}\n`);
      if (line.includes("listening on")) resolve();
    });
    server.on("error", reject).on("close", (status) => reject(new Error(`toolbay ended with status ${status}`)));
  });
}

async function signIn(era, url, issuer) {
  const authProvider = newProvider(`${issuer}/callback`);
  const refusals = [];
  async function watchedFetch(...args) {
    const response = await fetch(...args);
    const challenge = response.headers.get("www-authenticate");
    if (challenge) refusals.push({ status: response.status, challenge });
    return response;
  }
  function takeRefusal(status, ...patterns) {
    const seen = refusals.splice(0);
    assert.deepEqual(seen.map((refusal) => refusal.status), [status]);
    for (const pattern of patterns) assert.match(seen[0].challenge, pattern);
  }
  const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider, fetch: watchedFetch });
  const [stranger, client] = [newClient(era), newClient(era)];
  const [first, transport] = [newTransport(), newTransport()];
  const echo = () => client.callTool({ name: "echo", arguments: { text: "let in" } });
  async function assertCaller(scopes) {
    const { caller, claims } = JSON.parse(textOf(await client.callTool({ name: "whoami", arguments: {} })));
    assert.equal(caller, `${issuer}#${SUBJECT}`);
    assert.equal(claims.aud, url);
    assert.deepEqual(new Set(claims.scope.split(" ")), new Set(scopes));
  }

  await checkInOrder(era.name, {
    async "finds the issuer from the 401"() {
      await assert.rejects(stranger.connect(first), UnauthorizedError);
      takeRefusal(401, /^Bearer .*resource_metadata="/);
      assert.equal(authProvider.callback().get("iss"), issuer);
    },

    async "signs in and is known to the plugin"() {
      await first.finishAuth(authProvider.callback());
      await connect(client, transport, era);
      await assertCaller([BASE_SCOPE]);
    },

    async "gets a 403 for the scoped tool"() {
      await assert.rejects(echo, UnauthorizedError);
      takeRefusal(403, /error="insufficient_scope"/, new RegExp(`scope="[^"]*${ECHO_SCOPE}`));
    },

    async "steps up and calls it"() {
      await transport.finishAuth(authProvider.callback());
      assert.equal(textOf(await echo()), "let in");
      await assertCaller([BASE_SCOPE, ECHO_SCOPE]);
      assert.deepEqual(refusals, []);
    },
  });
  await Promise.all([stranger.close(), client.close()]);
}

const issuer = await startIssuer(SUBJECT);
const address = `127.0.0.1:${await freePort()}`;
const url = `http://${address}/mcp`;
const folder = mkdtempSync(join(tmpdir(), "sign-in-"));
copyFileSync(parityWasm, join(folder, "parity.wasm"));
writeFileSync(
  join(folder, "toolbay.toml"),
  `[auth]
issuer = "${issuer.url}"
public_url = "${url}"
scopes = ["${BASE_SCOPE}"]

[plugin.parity]
tool_scopes = { echo = ["${ECHO_SCOPE}"] }
`,
);

const server = spawn(toolbay, ["serve", "--dir", folder, "--http", address], { stdio: ["ignore", "ignore", "pipe"] });
const ended = new Promise((resolve) => server.on("close", resolve));
process.on("exit", () => server.kill());
try {
  await listening(server);
  for (const era of ERAS) await signIn(era, url, issuer.url);
} finally {
  server.kill();
  await ended;
  issuer.close();
  rmSync(folder, { recursive: true });
}
