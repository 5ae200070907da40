// Requests to the console. Each address is relative, because the page's own path is the secret.

import { isObject, parseExactly } from "./json.js";

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {"stopped" | "replaced" | "refused"} kind A console that was started again has replaced this one.
   * @param {unknown} [code]
   */
  constructor(message, kind, code) {
    super(message);
    this.kind = kind;
    this.code = code;
  }
}

/**
 * @template T
 * @param {string} path
 * @param {Record<string, string>} [query]
 * @returns {Promise<T>}
 */
export function get(path, query = {}) {
  return request(address(path, query), { cache: "no-store" });
}

/**
 * @template [T=import("./types.js").Outcome]
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export function post(path, body, signal) {
  const headers = { "content-type": "application/json" };
  return request(address(path, {}), { method: "POST", headers, body: JSON.stringify(body), signal });
}

/**
 * @template T
 * @param {File} file
 * @param {Record<string, string>} query
 * @returns {Promise<T>}
 */
export async function upload(file, query) {
  const headers = { "content-type": "application/octet-stream" };
  // A fetch of a file that cannot be read fails just as it does when the console has stopped.
  const body = await file.arrayBuffer().catch(() => {
    throw new Error("That file cannot be read. It may be a folder, or have changed. Choose it again.");
  });
  return request(address("upload", { file: file.name, ...query }), { method: "POST", headers, body });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} path
 * @param {Record<string, string>} query
 */
function address(path, query) {
  const search = new URLSearchParams(query).toString();
  return search ? `api/${path}?${search}` : `api/${path}`;
}

/**
 * @template T
 * @param {string} url
 * @param {RequestInit} options
 * @returns {Promise<T>}
 */
async function request(url, options) {
  let response;
  let text;
  try {
    response = await fetch(url, options);
    text = await response.text();
  } catch {
    throw new ApiError(
      "The console has stopped. Run `toolbay console`, and open the address that it prints.",
      "stopped",
    );
  }
  if (response.status === 401) {
    throw new ApiError("The console was started again. Open the address that it now prints.", "replaced");
  }
  if (!response.ok) throw refusal(response.status, text);
  return /** @type {T} */ (parseExactly(text));
}

/**
 * @param {number} status
 * @param {string} text
 */
function refusal(status, text) {
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    body = null;
  }
  if (isObject(body) && typeof body.error === "string") return new ApiError(body.error, "refused", body.code);
  return new ApiError(`The console answered with status ${status}. Its terminal may say why.`, "refused");
}
