export { decode, encode, escape, parse, stringify, unescape, unescapeBuffer } from "unenv/querystring.mjs";
