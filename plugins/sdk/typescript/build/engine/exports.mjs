/** What the linked engine exports. */

/** Each has `NAME.relocate` and `NAME.start`. */
export const EXTENSIONS = ["url", "encoding", "headers", "structured-clone", "crypto"];

/** What the build calls, and a snapshot no longer exports. */
export const BUILD_EXPORTS = [
  ...["_initialize", "__stack_pointer", "malloc", "free", "runJobs", "firstNative", "qjs_init", "qjs_get_context_ptr", "qjs_get_runtime_ptr"],
  ...["qjs_set_max_stack_size", "qjs_run_gc", "qjs_set_gc_threshold", "qjs_get_allocated_size"],
  ...["JS_Eval", "JS_Call", "JS_GetException", "JS_PromiseState", "JS_PromiseResult", "JS_FreeValue", "JS_FreeCString"],
  ...["JS_GetGlobalObject", "JS_GetPropertyStr", "JS_SetPropertyStr", "JS_ToCStringLen2"],
  ...["JS_NewObject", "JS_NewStringLen", "JS_NewCFunction2", "JS_NewArrayBuffer", "JS_NewUint8ArrayCopy"],
  ...EXTENSIONS.flatMap((name) => [`${name}.relocate`, `${name}.start`]),
];

/**
 * Whether the component needs an export.
 *
 * @param {string} name
 */
export function isOfWorld(name) {
  return name === "memory" || name === "cabi_realloc" || name.includes("#");
}
