/** Lets `AsyncLocalStorage` follow promises. It slows every promise, so only a bundle that names that class has it. */

import { installAsyncPropagation } from "jco-std/async-hooks/context.js";

installAsyncPropagation();
