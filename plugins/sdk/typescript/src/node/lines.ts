/** Makes a loop over lines throw when its input fails, as for a missing file. The library's leaves that error unheard. */

import type { EventEmitter } from "node:events";
import { InterfaceCore } from "jco-std/readline/interface.js";

const iterate = InterfaceCore.prototype[Symbol.asyncIterator];

Object.assign(InterfaceCore.prototype, {
  [Symbol.asyncIterator](this: InterfaceCore & EventEmitter): AsyncIterableIterator<string> {
    const lines = iterate.call(this);
    let failure: { error: unknown } | undefined;
    this.once("error", (error: unknown) => {
      failure = { error };
      this.close();
    });
    return {
      async next() {
        const line = await lines.next();
        if (line.done && failure) throw failure.error;
        return line;
      },
      return: lines.return?.bind(lines),
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  },
});
