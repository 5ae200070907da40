import path from "../path.ts";

export default path.posix;
export const { basename, delimiter, dirname, extname, format, isAbsolute, join, matchesGlob, normalize, parse } = path.posix;
export const { posix, relative, resolve, sep, toNamespacedPath, win32 } = path.posix;
