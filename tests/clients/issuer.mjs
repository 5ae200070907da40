// A small OAuth 2.1 issuer on loopback, which signs one subject in without asking.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const LIFETIME_S = 600;

export async function startIssuer(subject) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const kid = randomUUID();
  const clients = new Map();
  const codes = new Map();
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;

  function jwt(claims) {
    const parts = [{ alg: "ES256", typ: "at+jwt", kid }, claims];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    const signature = sign("sha256", Buffer.from(signed), { key: privateKey, dsaEncoding: "ieee-p1363" });
    return `${signed}.${signature.toString("base64url")}`;
  }

  const routes = {
    "GET /.well-known/oauth-authorization-server": () => ({
      json: {
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        registration_endpoint: `${issuer}/register`,
        jwks_uri: `${issuer}/jwks`,
        response_types_supported: ["code"],
        grant_types_supported: ["authorization_code"],
        code_challenge_methods_supported: ["S256"],
        token_endpoint_auth_methods_supported: ["none"],
        authorization_response_iss_parameter_supported: true,
      },
    }),

    "GET /jwks": () => ({ json: { keys: [{ ...publicKey.export({ format: "jwk" }), kid, alg: "ES256", use: "sig" }] } }),

    "POST /register"(body) {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      clients.set(client.client_id, client);
      return { status: 201, json: client };
    },

    "GET /authorize"(_, query) {
      const asked = Object.fromEntries(query);
      assert.ok(clients.get(asked.client_id)?.redirect_uris.includes(asked.redirect_uri), "unknown client or redirect");
      assert.deepEqual([asked.response_type, asked.code_challenge_method], ["code", "S256"]);
      assert.ok(asked.resource, "no resource");
      const code = randomUUID();
      codes.set(code, asked);
      const answer = new URLSearchParams({ code, iss: issuer, ...(asked.state && { state: asked.state }) });
      return { status: 302, headers: { location: `${asked.redirect_uri}?${answer}` } };
    },

    "POST /token"(body) {
      const form = Object.fromEntries(new URLSearchParams(body));
      const asked = codes.get(form.code);
      assert.ok(form.grant_type === "authorization_code" && codes.delete(form.code), "unknown code");
      assert.equal(createHash("sha256").update(form.code_verifier).digest("base64url"), asked.code_challenge);
      for (const name of ["client_id", "redirect_uri", "resource"]) assert.equal(form[name], asked[name]);
      const { client_id, resource, scope } = asked;
      const iat = Math.floor(Date.now() / 1000);
      const claims = { iss: issuer, sub: subject, aud: resource, client_id, scope, iat, exp: iat + LIFETIME_S };
      return { json: { access_token: jwt(claims), token_type: "Bearer", expires_in: LIFETIME_S, scope } };
    },
  };

  async function answer(request) {
    const { pathname, searchParams } = new URL(request.url, issuer);
    const route = routes[`${request.method} ${pathname}`];
    try {
      return route ? route(await text(request), searchParams) : { status: 404 };
    } catch (error) {
      return { status: 400, json: { error: "invalid_request", error_description: error.message } };
    }
  }

  server.on("request", async (request, response) => {
    const { status = 200, headers, json = {} } = await answer(request);
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json));
  });
  return { url: issuer, close: () => server.close().closeAllConnections() };
}
