/** The component's exports. This file's top level, and the author's, run once, during the build. */

import "./globals.ts";
import "toolbay-prelude";
import plugin from "toolbay-entry";
import { setHost } from "../host.ts";
import { Runtime } from "../runtime.ts";
import { realHost } from "./host.ts";
import { calls } from "./leftovers.ts";

const runtime = new Runtime(plugin, TOOLBAY_VERSION);

function withHost<Args extends unknown[], Result>(method: (...args: Args) => Result): (...args: Args) => Result {
  return (...args) => {
    setHost(realHost);
    calls.begun++;
    return method.apply(runtime, args);
  };
}

export const manifest = { describe: () => runtime.manifest };
export const tools = {
  // The most frequent call does without the array that `withHost` makes of its arguments.
  call(name: string, args: string): ReturnType<Runtime["call"]> {
    setHost(realHost);
    calls.begun++;
    return runtime.call(name, args);
  },
};
export const resources = { read: withHost(runtime.read), enumerate: withHost(runtime.enumerate) };
export const prompts = { get: withHost(runtime.prompt) };
export const completion = { complete: withHost(runtime.complete) };
export const dynamic = { current: withHost(runtime.current) };
