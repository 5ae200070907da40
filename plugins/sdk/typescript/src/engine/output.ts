/** Standard output and standard error, which go to the server's log. */

import { getStderr } from "wasi:cli/stderr@0.2.0";
import { getStdout } from "wasi:cli/stdout@0.2.0";
import type { OutputStream } from "wasi:io/streams@0.2.10";
import { isBuilding, natives } from "./natives.ts";

/** The most that WASI takes in one blocking write. */
export const WRITE_SIZE = 4096;

const encoder = new TextEncoder();

function writingTo(open: () => OutputStream): (text: string) => void {
  let stream: OutputStream | undefined;
  return (text) => {
    if (isBuilding) return void (natives.printed += text);
    const bytes = encoder.encode(text);
    stream ??= open();
    for (let at = 0; at < bytes.length; at += WRITE_SIZE) stream.blockingWriteAndFlush(bytes.subarray(at, at + WRITE_SIZE));
  };
}

/** By their descriptors. A converted server's adapter puts its own in their place. */
export const outputs = { 1: writingTo(getStdout), 2: writingTo(getStderr) };
