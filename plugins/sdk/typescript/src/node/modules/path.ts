import { createPath } from "jco-std/path.js";
import { cwd } from "../cwd.ts";

const path = createPath({ initialCwd: cwd, getEnvironment: () => [] });

export default path;
export const { basename, delimiter, dirname, extname, format, isAbsolute, join, matchesGlob, normalize, parse } = path;
export const { posix, relative, resolve, sep, toNamespacedPath, win32 } = path;
