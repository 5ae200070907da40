/** WASI has no working folder, so relative paths start at the root, where the granted folders are. A converted server's is its home. */
export const working = { folder: "/" };

export function cwd(): string {
  return working.folder;
}
