/** What the SDK's own layers need of the host, beyond what the author asks for. */

export const needs: { tmp?: true } = {};

/** Asks for a private `/tmp`. It counts only at a module's top level, before the manifest is made. */
export function needTmp(): void {
  needs.tmp = true;
}
