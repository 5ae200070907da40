import { toUnicode } from "unenv/punycode.mjs";
import { Url as Legacy, format as formatObject } from "unenv/url.mjs";

export { URL, URLSearchParams, Url, fileURLToPath, pathToFileURL, urlToHttpOptions } from "unenv/url.mjs";

interface Url {
  parse(text: string, parsesQuery?: boolean, slashesDenoteHost?: boolean): Url;
  resolveObject(relative: Url): Url;
  format(): string;
}

/** The library's own writes a warning to the log in each instance. */
export function parse(url: string | Url, parsesQuery?: boolean, slashesDenoteHost?: boolean): Url {
  return url instanceof Legacy ? (url as Url) : (new Legacy() as unknown as Url).parse(url as string, parsesQuery, slashesDenoteHost);
}

export function resolve(from: string, to: string): string {
  return parse(from, false, true).resolveObject(parse(to, false, true)).format();
}

export function format(url: string | object, options?: object): string {
  return formatObject((typeof url === "string" ? parse(url) : url) as never, options as never);
}

export function domainToASCII(domain: string): string {
  return URL.canParse(`http://${domain}`) ? new URL(`http://${domain}`).hostname : "";
}

export function domainToUnicode(domain: string): string {
  return (toUnicode as (ascii: string) => string)(domainToASCII(domain));
}
