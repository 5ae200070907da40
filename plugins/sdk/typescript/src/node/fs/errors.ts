/** Node's errors for files, made from those of WASI. */

import { errorCode } from "../../component/mounts.ts";
import { constants } from "../system.ts";

/** For each `error-code`, Node's code and its words. */
const CODES = {
  access: ["EACCES", "permission denied"],
  "bad-descriptor": ["EBADF", "bad file descriptor"],
  busy: ["EBUSY", "resource busy or locked"],
  "cross-device": ["EXDEV", "cross-device link not permitted"],
  exist: ["EEXIST", "file already exists"],
  "file-too-large": ["EFBIG", "file too large"],
  "illegal-byte-sequence": ["EILSEQ", "illegal byte sequence"],
  "insufficient-memory": ["ENOMEM", "not enough memory"],
  "insufficient-space": ["ENOSPC", "no space left on device"],
  invalid: ["EINVAL", "invalid argument"],
  "invalid-seek": ["ESPIPE", "invalid seek"],
  io: ["EIO", "i/o error"],
  "is-directory": ["EISDIR", "illegal operation on a directory"],
  loop: ["ELOOP", "too many symbolic links encountered"],
  "name-too-long": ["ENAMETOOLONG", "name too long"],
  "no-entry": ["ENOENT", "no such file or directory"],
  "not-directory": ["ENOTDIR", "not a directory"],
  "not-empty": ["ENOTEMPTY", "directory not empty"],
  "not-permitted": ["EPERM", "operation not permitted"],
  quota: ["EDQUOT", "disk quota exceeded"],
  "read-only": ["EROFS", "read-only file system"],
  "too-many-links": ["EMLINK", "too many links"],
  unsupported: ["ENOTSUP", "operation not supported"],
} as const;

export type Code = keyof typeof CODES;

/** A failure that the layer finds by itself, before it is known which of Node's calls it belongs to. */
export class Problem extends Error {
  readonly code: Code;

  constructor(code: Code, advice = "") {
    super(advice);
    this.code = code;
  }
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Problem ? error.code : errorCode(error);
}

const READ_ONLY = "the folder is granted for reading only, or the path leads outside it";

/** Runs one of Node's calls, and words its failure as Node does. */
export function attempt<T>(syscall: string, [path, dest]: (string | undefined)[], work: () => T): T {
  try {
    return work();
  } catch (error) {
    const found = codeOf(error);
    if (found === undefined) throw error;
    const [code, words] = CODES[found as Code] ?? ["EIO", found];
    const places = [path, dest].flatMap((place) => (place === undefined ? [] : ` '${place}'`)).join(" ->");
    const advice = (error instanceof Problem && error.message) || (code === "EPERM" && !(error instanceof Problem) && READ_ONLY);
    const message = `${code}: ${words}, ${syscall}${places}${advice ? ` (${advice})` : ""}`;
    const details = { errno: -(constants.errno[code] ?? 0), code, syscall, ...(path !== undefined && { path }), ...(dest !== undefined && { dest }) };
    throw Object.assign(new Error(message), details);
  }
}

/** What `work` gives, or nothing if its file is not there. */
export function ifPresent<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    const code = codeOf(error);
    if (code === "no-entry" || code === "not-directory") return undefined;
    throw error;
  }
}
