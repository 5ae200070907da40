import { AsyncResource as Resource } from "jco-std/async-hooks/async-resource.js";

export { AsyncLocalStorage } from "jco-std/async-hooks/async-local-storage.js";

export class AsyncResource extends Resource {
  /** There are no hooks to tell. */
  override emitDestroy(): never {
    return this as never;
  }
}
