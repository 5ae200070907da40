export { decode, encode, toASCII, toUnicode, ucs2 } from "unenv/punycode.mjs";
