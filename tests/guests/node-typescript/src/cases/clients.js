import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import axios from "axios";
import FormData from "form-data";
import got from "got";
import ky from "ky";
import nodeFetch, { Blob, FormData as FetchForm } from "node-fetch";
import { outcome } from "../seeded.js";

const CODINGS = ["gzip", "deflate", "br"];

export async function withAxios({ origin, other, closed }) {
  const api = axios.create({ baseURL: origin, headers: { "x-mine": "mine" }, timeout: 60_000 });
  const form = new FormData();
  form.append("note", "é");
  form.append("file", Buffer.from("contents"), "a.txt");
  const responses = [
    await api.get("/echo", { params: { list: [1, 2] }, auth: { username: "user", password: "pass" } }),
    await api.post("/echo", { a: null }),
    await api.post("/echo", new URLSearchParams({ a: "b c" })),
    await api.post("/echo", form, { headers: form.getHeaders() }),
    await api.put("/echo", Readable.from(["stream", "ed"])),
    await api.post(`/redirect/307?to=${other}/echo`, "kept"),
    ...(await Promise.all(CODINGS.map((coding) => api.get(`/packed/${coding}`)))),
  ];
  return [
    responses.map(({ status, data }) => [status, data]),
    await text((await api.get("/packed/gzip", { responseType: "stream" })).data),
    (await api.get("/repeated")).headers["set-cookie"],
    await api.get("/status/404").catch(({ code, response }) => [code, response.statusText, response.data]),
    await outcome(() => api.get("/silent", { timeout: 20 })),
    await outcome(() => api.get("/silent", { signal: AbortSignal.timeout(5) })),
    await outcome(() => api.get("/loop")),
    await outcome(() => api.get(closed)),
  ];
}

export async function withNodeFetch({ origin, other, closed }) {
  const form = new FetchForm();
  form.append("file", new Blob(["contents"]), "a.txt");
  const textAt = async (path, init) => (await nodeFetch(origin + path, init)).text();
  return [
    await textAt("/echo?a=1", { method: "POST", body: JSON.stringify({ a: 1 }), headers: { "content-type": "application/json" } }),
    await textAt("/echo", { method: "POST", body: form }),
    await textAt("/echo", { method: "POST", body: new URLSearchParams({ a: "b" }) }),
    await textAt(`/redirect/302?to=${other}/echo`, { headers: { authorization: "key" } }),
    await Promise.all([...CODINGS, "raw"].map((coding) => textAt(`/packed/${coding}`))),
    (await nodeFetch(`${origin}/repeated`)).headers.raw()["set-cookie"],
    await outcome(() => textAt("/silent", { signal: AbortSignal.timeout(5) })),
    await outcome(() => textAt("/cut")),
    await outcome(() => nodeFetch(closed)),
  ];
}

export async function withGot({ origin, closed }) {
  const api = got.extend({ prefixUrl: origin, retry: { limit: 0 } });
  return [
    await api.post("echo", { json: { a: 1 }, searchParams: { b: 2 } }).json(),
    await api("redirect/302?to=/packed/gzip").text(),
    await text(api.stream("packed/br")),
    await outcome(() => api("status/500").text()),
    await outcome(() => api("silent", { timeout: { request: 20 } }).text()),
    await outcome(() => got(closed, { retry: { limit: 0 } }).text()),
  ];
}

export async function withKy({ origin }) {
  return [
    await ky.post(`${origin}/echo`, { json: { a: 1 }, hooks: { afterResponse: [() => undefined] } }).json(),
    await ky(`${origin}/packed/gzip`).text(),
    await outcome(() => ky(`${origin}/status/404`).text()),
    await outcome(() => ky(`${origin}/silent`, { timeout: 20, retry: 0 }).text()),
  ];
}
