import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import { json, text } from "node:stream/consumers";
import { outcome } from "../seeded.js";

const moduleFor = (origin) => (origin.startsWith("https:") ? https : http);

async function responseTo(request) {
  return (await once(request, "response"))[0];
}

export async function requests({ origin }) {
  const { request, get, Agent } = moduleFor(origin);
  const { hostname, port } = new URL(origin);
  const options = { hostname, port, path: "/echo/a?b=%20", method: "put", auth: "user:pass", agent: new Agent({ keepAlive: true }) };
  const put = request({ ...options, headers: { "X-Mine": ["a", 2], Cookie: ["c=1", "d=2"] } });
  put.setHeader("Content-Type", "text/plain");
  const names = put.getHeaderNames().sort();
  Readable.from(["in ", Buffer.from("pieces")]).pipe(put);
  const echoed = await json(await responseTo(put));
  const got = await new Promise((resolve) => get(new URL(`${origin}/status/418`), { headers: { accept: "*/*" } }, resolve));
  const moved = await responseTo(get(`${origin}/redirect/302?to=/echo`));
  return [names, got.statusCode, got.statusMessage, await text(got), got.complete, moved.headers.location, echoed];
}

export async function repeatedHeaders({ origin }) {
  const { headers, headersDistinct } = await responseTo(moduleFor(origin).get(`${origin}/repeated`));
  return [headers["set-cookie"], headers["x-list"], headers.etag, headersDistinct.etag];
}

/** The events of a request and of its response, until both have closed. */
async function story(request, onResponse = (response) => response.resume()) {
  const told = [];
  const watch = (emitter, who, names) => {
    for (const name of names) emitter.on(name, (value) => told.push([who, name, value?.code].join(" ")));
    return new Promise((resolve) => emitter.on("close", resolve));
  };
  const closings = [watch(request, "request", ["response", "timeout", "error"])];
  request.on("response", (response) => {
    closings.push(watch(response, "response", ["aborted", "end", "error"]));
    onResponse(response);
  });
  for (const closing of closings) await closing;
  return told;
}

export async function events({ origin, closed }) {
  const { get } = moduleFor(origin);
  const idle = get(`${origin}/silent`, { timeout: 30, agent: false });
  idle.on("timeout", () => idle.destroy());
  return [
    await story(idle),
    await story(get(`${origin}/status/200`)),
    await story(get(`${origin}/cut`)),
    await story(get(`${origin}/hangup`, { agent: false })),
    await story(get(`${origin}/endless`), (response) => response.req.destroy()),
    await story(get(`${origin}/silent`, { signal: AbortSignal.timeout(5) })),
    await story(http.get(closed)),
  ];
}

export function refusals({ origin, other }) {
  const { request } = moduleFor(origin);
  const wrong = [{ path: "/a b" }, { method: "A B" }, { headers: { "a b": "c" } }, { headers: { a: "b\nc" } }, { headers: { a: undefined } }];
  return [outcome(() => request(other)), ...wrong.map((options) => outcome(() => request(origin, options)))];
}
