import path from "../path.ts";

export default path.win32;
export const { basename, delimiter, dirname, extname, format, isAbsolute, join, matchesGlob, normalize, parse } = path.win32;
export const { posix, relative, resolve, sep, toNamespacedPath, win32 } = path.win32;
