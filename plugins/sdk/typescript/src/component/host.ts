import * as context from "toolbay:plugin/context@1.0.0";
import * as notify from "toolbay:plugin/notify@1.0.0";
import * as store from "toolbay:plugin/store@1.0.0";
import { getEnvironment } from "wasi:cli/environment@0.2.0";
import { Failure } from "../failure.ts";
import type { Host } from "../host.ts";
import { files } from "./files.ts";
import { innerCalls } from "./inner-calls.ts";
import { traceback } from "./traceback.ts";

/** The bindings throw a `store-error` as the `payload` of an error that does not repeat its sentence. */
function explained<Args extends unknown[], Result>(operation: (...args: Args) => Result): (...args: Args) => Result {
  return (...args) => {
    try {
      return operation(...args);
    } catch (error) {
      const { payload } = error as { payload?: { val: string } };
      throw payload ? new Failure(payload.val) : error;
    }
  };
}

export const realHost: Host = {
  context,
  notify,
  store: {
    get: explained(store.get),
    set: explained(store.set),
    delete: explained(store.delete),
    swap: explained(store.swap),
    keys: explained(store.keys),
  },
  files,
  calls: innerCalls,
  env: (name) => getEnvironment().find(([key]) => key === name)?.[1],
  report: (error) => console.error(traceback(error)),
};
