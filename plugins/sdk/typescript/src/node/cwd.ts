/** WASI has no working folder, so relative paths start at the root, where the granted folders are. */

export function cwd(): string {
  return "/";
}
