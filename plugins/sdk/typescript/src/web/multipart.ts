/** A form as a body, in both directions. */

import { Blob, File, bytesOf } from "./blob.ts";
import { type Bytes, asLatin1, decoder } from "./bytes.ts";
import { FormData } from "./form-data.ts";

function withCrlf(text: string): string {
  return text.replace(/\r\n?|\n/g, "\r\n");
}

function quoted(text: string): string {
  return `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
}

export function writeForm(form: FormData): { bytes: Bytes; type: string } {
  const boundary = `----form${[Math.random(), Math.random()].map((number) => number.toString(36).slice(2)).join("")}`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrlf(name))}`;
    if (typeof value === "string") return [`${head}\r\n\r\n${withCrlf(value)}\r\n`];
    return [`${head}; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}\r\n\r\n`, value, "\r\n"];
  });
  return { bytes: bytesOf(new Blob([...parts, `--${boundary}--\r\n`])), type: `multipart/form-data; boundary=${boundary}` };
}

function parameter(header: string, name: string): string | undefined {
  const found = new RegExp(`;\\s*${name}=(?:"([^"]*)"|([^;\\s]+))`, "i").exec(header);
  return (found?.[1] ?? found?.[2])?.replace(/%(22|0D|0A)/g, decodeURIComponent);
}

function readPart(head: string, body: Bytes, form: FormData): void {
  const header = (name: string): string | undefined => new RegExp(`^${name}:[ \\t]*(.*)`, "im").exec(head)?.[1];
  const disposition = header("content-disposition") ?? "";
  const name = parameter(disposition, "name");
  if (name === undefined) throw new TypeError("A part of the form has no name");
  const filename = parameter(disposition, "filename");
  form.append(name, filename === undefined ? decoder.decode(body) : new File([body], filename, { type: header("content-type") ?? "text/plain" }));
}

export function readForm(bytes: Bytes, type: string): FormData {
  const form = new FormData();
  if (/^application\/x-www-form-urlencoded/i.test(type)) {
    for (const [name, value] of new URLSearchParams(decoder.decode(bytes))) form.append(name, value);
    return form;
  }
  const boundary = /^multipart\/form-data/i.test(type) && parameter(type, "boundary");
  if (!boundary) throw new TypeError(`A body of the type "${type}" is no form`);
  // Each character of the text stands where its byte does.
  const text = asLatin1(bytes);
  const delimiter = `\r\n--${boundary}`;
  const first = `\r\n${text}`.indexOf(delimiter);
  if (first < 0) throw new TypeError("The form is not valid");
  let start = first + delimiter.length - "\r\n".length;
  while (!text.startsWith("--", start)) {
    const end = text.indexOf(delimiter, start);
    const headEnd = text.indexOf("\r\n\r\n", start);
    if (end < 0 || headEnd < 0 || headEnd > end) throw new TypeError("The form is not valid");
    readPart(decoder.decode(bytes.subarray(start, headEnd)), bytes.subarray(headEnd + "\r\n\r\n".length, end), form);
    start = end + delimiter.length;
  }
  return form;
}
