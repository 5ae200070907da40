/** The old module that has the constants of `os` and `fs` side by side. */

import { constants as files } from "jco-std/fs/constants.js";
import { constants as system } from "../system.ts";

export default { ...system.errno, ...system.signals, ...files };
export const { O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDONLY, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY } = files;
export const { F_OK, R_OK, W_OK, X_OK, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG } = files;
export const { EBADF, EEXIST, ENOENT } = system.errno;
