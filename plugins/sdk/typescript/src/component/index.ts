/** The component's exports. This file's top level, and the author's, run once, during the build. */

import "./globals.ts";
import "./top-level.ts";
import "toolbay-prelude";
import plugin from "toolbay-entry";
import { answerBuild } from "../engine/natives.ts";
import { serve } from "../engine/serve.ts";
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

/** The most frequent call does without the array that `withHost` makes of its arguments. */
function call(name: string, args: string): ReturnType<Runtime["call"]> {
  setHost(realHost);
  calls.begun++;
  return runtime.call(name, args);
}

const served = {
  manifest: { describe: () => runtime.manifest },
  tools: { call },
  resources: { read: withHost(runtime.read), enumerate: withHost(runtime.enumerate) },
  prompts: { get: withHost(runtime.prompt) },
  completion: { complete: withHost(runtime.complete) },
  dynamic: { current: withHost(runtime.current) },
};

serve(served, realHost.report);
answerBuild("manifest", () => ({ ...runtime.manifest, offer: { ...runtime.manifest.offer, skills: [] } }));
