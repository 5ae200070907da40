/** URLs that stand for blobs, and that `fetch` can read. */

import { Blob } from "./blob.ts";

export const blobsByUrl = new Map<string, Blob>();

export const objectUrls = {
  createObjectURL(blob: Blob): string {
    if (!(blob instanceof Blob)) throw new TypeError("Only a Blob can be given a URL");
    const url = `blob:null/${crypto.randomUUID()}`;
    blobsByUrl.set(url, blob);
    return url;
  },
  revokeObjectURL(url: string): void {
    blobsByUrl.delete(String(url));
  },
};
