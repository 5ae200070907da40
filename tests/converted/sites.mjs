// Mocks that answer under real names: a proxy that leads every tunnel to one HTTPS server on loopback.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

function makeCertificates(folder, names) {
  const request = (...args) => execFileSync("openssl", ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", ...args], { cwd: folder, stdio: "ignore" });
  request("-subj", "/CN=Authority", "-keyout", "ca.key", "-out", "ca.pem");
  const extensions = [`subjectAltName=${names.map((name) => `DNS:${name}`).join()}`, "basicConstraints=CA:FALSE"];
  request("-subj", "/CN=Site", "-keyout", "site.key", "-out", "site.pem", "-CA", "ca.pem", "-CAkey", "ca.key", ...extensions.flatMap((one) => ["-addext", one]));
  return { key: readFileSync(join(folder, "site.key")), cert: readFileSync(join(folder, "site.pem")) };
}

/**
 * @param apis For each name, a function from `{ method, path, body }` to a value, or to `[status, value]`.
 * @returns `settings` makes a host use the mocks, and `seen` gets each request.
 */
export async function startSites(folder, apis) {
  const seen = [];
  const site = https.createServer(makeCertificates(folder, ["unused.example", ...Object.keys(apis)]), async (request, response) => {
    const { method, url: path, headers } = request;
    const body = await text(request);
    seen.push({ method, path, body, headers });
    const answer = apis[headers.host]({ method, path, body });
    const [status, value] = typeof answer[0] === "number" ? answer : [200, answer];
    const isText = typeof value === "string";
    const bytes = Buffer.from(isText ? value : JSON.stringify(value));
    // Real APIs compress what they may.
    const isCompressed = /gzip/.test(headers["accept-encoding"]);
    response.writeHead(status, { "content-type": isText ? "text/plain" : "application/json", ...(isCompressed && { "content-encoding": "gzip" }) });
    response.end(isCompressed ? gzipSync(bytes) : bytes);
  });
  const proxy = http.createServer().on("connect", (_, socket) => {
    socket.setNoDelay(true).write("HTTP/1.1 200 OK\r\n\r\n");
    site.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  return { seen, settings: `[server]\nproxy = '127.0.0.1:${proxy.address().port}'\nca_file = '${join(folder, "ca.pem")}'\n` };
}
