/**
 * What popular packages import for paths that a plugin does not take, so that no author has to list it.
 *
 * @type {Record<string, string[]>}
 */
export const KNOWN_UNUSED = {
  // Its transport for a client, and the certificates of a server that listens.
  "@modelcontextprotocol/sdk": ["tls"],
  // The machine's id, for telemetry.
  "@opentelemetry/resources": ["child_process"],
  // What it tells of the system in a report, and its watch on subprocesses.
  "@sentry/node-core": ["child_process"],
  // HTTP/2, on request. The host chooses the version.
  axios: ["http2"],
  // `fromURL`.
  cheerio: ["undici"],
  // Subcommands that are programs of their own.
  commander: ["child_process"],
  // HTTP/2 and a cache of names, on request, and a check of certificates that the host makes itself.
  got: ["dns", "dns/promises", "http2", "tls"],
  // An agent is never asked to connect, since the host does that.
  "https-proxy-agent": ["net", "tls"],
  // Its way to `DOMException` in old releases of Node.
  "node-domexception": ["worker_threads"],
  // They open a page for a sign-in, where a plugin is given a secret instead.
  open: ["child_process"],
  "default-browser": ["child_process"],
  "default-browser-id": ["child_process"],
  "powershell-utils": ["child_process"],
  "run-applescript": ["child_process"],
  // Transports, on request.
  pino: ["module.createRequire"],
  "thread-stream": ["worker_threads"],
  // It catches the failure.
  "safer-buffer": ["process.binding"],
};
