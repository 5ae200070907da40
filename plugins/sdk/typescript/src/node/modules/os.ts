/** A plugin is not told about the machine, so these describe its sandbox. */

import { env } from "../wasi/environment.ts";

export { constants } from "../system.ts";
export const EOL = "\n";
export const devNull = "/dev/null";

export const arch = () => "wasm32";
export const machine = arch;
export const platform = () => "linux";
export const type = () => "Linux";
export const release = () => "0.0.0";
export const version = () => "WASI 0.2";
export const endianness = () => "LE";
export const hostname = () => "localhost";
export const homedir = () => env.HOME ?? "/";
export const tmpdir = () => "/tmp";
export const userInfo = () => ({ uid: 0, gid: 0, username: "plugin", homedir: homedir(), shell: null });
export const availableParallelism = () => 1;
/** Node also gives empty lists where the system does not say. */
export const cpus = () => [];
export const networkInterfaces = () => ({});
export const loadavg = () => [0, 0, 0];
