;; The fixed part of the module that joins QuickJS to the world. glue.mjs adds the imports, and a function for each of the world's.
;;
;; A JSValue is an i64 with its tag in the upper half. A function that JavaScript can call is given the context,
;; `this`, the number of its arguments and their address.

(global $undefined i64 (i64.const 0x300000000))
(global $exception i64 (i64.const 0x600000000))

(func $is_exception (param $value i64) (result i32)
  (i64.eq (i64.shr_u (local.get $value) (i64.const 32)) (i64.const 6)))

(func $argument (param $arguments i32) (param $index i32) (result i64)
  (i64.load (i32.add (local.get $arguments) (i32.shl (local.get $index) (i32.const 3)))))

(func $integer (param $context i32) (param $arguments i32) (param $index i32) (result i32)
  (drop (call $JS_ToInt32 (local.get $context) (global.get $scratch) (call $argument (local.get $arguments) (local.get $index))))
  (i32.load (global.get $scratch)))

;; Calls the function whose JSValue is kept at an address. If that throws, it has said why, and the instance ends.
(func $call_kept (param $kept i32) (param $count i32) (param $arguments i32)
  (local $result i64)
  (local.set $result
    (call $JS_Call (call $qjs_get_context_ptr) (i64.load (local.get $kept)) (global.get $undefined) (local.get $count) (local.get $arguments)))
  (if (call $is_exception (local.get $result)) (then unreachable))
  (call $JS_FreeValue (call $qjs_get_context_ptr) (local.get $result)))

;; What JavaScript can call. src/engine/natives.ts describes each.

(func $takeText (type $native) (param $context i32) (param i64 i32) (param $arguments i32) (result i64)
  (local $at i32)
  (local.set $at (call $integer (local.get $context) (local.get $arguments) (i32.const 0)))
  (call $JS_NewStringLen (local.get $context) (i32.load (local.get $at)) (i32.load offset=4 (local.get $at)))
  (call $free (i32.load (local.get $at))))

(func $lendText (type $native) (param $context i32) (param i64 i32) (param $arguments i32) (result i64)
  (local $at i32) (local $text i32)
  (local.set $at (call $integer (local.get $context) (local.get $arguments) (i32.const 0)))
  (local.set $text
    (call $JS_ToCStringLen2 (local.get $context) (i32.add (local.get $at) (i32.const 4)) (i64.load offset=8 (local.get $arguments)) (i32.const 0)))
  (i32.store (local.get $at) (local.get $text))
  (select (i64.extend_i32_u (local.get $text)) (global.get $exception) (local.get $text)))

(func $freeText (type $native) (param $context i32) (param i64 i32) (param $arguments i32) (result i64)
  (call $JS_FreeCString (local.get $context) (call $integer (local.get $context) (local.get $arguments) (i32.const 0)))
  (global.get $undefined))

(func $callImport (type $native) (param $context i32) (param i64 i32) (param $arguments i32) (result i64)
  (call_indirect (i32.add (global.get $first_import) (call $integer (local.get $context) (local.get $arguments) (i32.const 0))))
  (global.get $undefined))

(func $runJobs (export "runJobs") (type $native) (param i32 i64 i32 i32) (result i64)
  (local $status i32)
  (loop $next
    (local.set $status (call $JS_ExecutePendingJob (call $qjs_get_runtime_ptr) (global.get $scratch)))
    (br_if $next (i32.gt_s (local.get $status) (i32.const 0))))
  (select (global.get $exception) (global.get $undefined) (local.get $status)))

(func $isProxy (type $native) (param i32 i64 i32) (param $arguments i32) (result i64)
  (i64.or (i64.const 0x100000000) (i64.extend_i32_u (call $JS_IsProxy (i64.load (local.get $arguments))))))

(func $resultOf (type $native) (param $context i32) (param i64 i32) (param $arguments i32) (result i64)
  (call $JS_PromiseResult (local.get $context) (i64.load (local.get $arguments))))

(func $onExport (type $native) (param $context i32) (param i64 i32) (param $arguments i32) (result i64)
  (i64.store (global.get $on_export) (call $JS_DupValue (local.get $context) (i64.load (local.get $arguments))))
  (global.get $undefined))

(func $onRejection (type $native) (param $context i32) (param i64 i32) (param $arguments i32) (result i64)
  (i64.store (global.get $on_rejection) (call $JS_DupValue (local.get $context) (i64.load (local.get $arguments))))
  (call $JS_SetHostPromiseRejectionTracker (call $qjs_get_runtime_ptr) (global.get $tracker) (i32.const 0))
  (global.get $undefined))

;; What QuickJS and the host call.

(func $track_rejection (param i32) (param $promise i64) (param $reason i64) (param $is_handled i32) (param i32)
  (i64.store (global.get $rejection_arguments) (local.get $promise))
  (i64.store offset=8 (global.get $rejection_arguments) (local.get $reason))
  (i64.store offset=16 (global.get $rejection_arguments) (i64.extend_i32_u (local.get $is_handled)))
  ;; This fails only where the stack is full, and the rejection then goes unreported.
  (if (call $is_exception
        (call $JS_Call (call $qjs_get_context_ptr) (i64.load (global.get $on_rejection)) (global.get $undefined) (i32.const 3) (global.get $rejection_arguments)))
    (then (call $JS_FreeValue (call $qjs_get_context_ptr) (call $JS_GetException (call $qjs_get_context_ptr))))))

(func $serve (param $index i32)
  (i64.store (global.get $export_argument) (i64.extend_i32_u (local.get $index)))
  (call $call_kept (global.get $on_export) (i32.const 1) (global.get $export_argument)))

(func (export "cabi_realloc") (param $old i32) (param i32 i32) (param $size i32) (result i32)
  (local $new i32)
  (if (i32.eqz (local.tee $new (call $realloc (local.get $old) (local.get $size)))) (then unreachable))
  (local.get $new))

;; The part of WASI preview 1 that QuickJS and its extensions need.

(func (export "clock_time_get") (param $clock i32) (param i64) (param $out i32) (result i32)
  (call $wall_clock (global.get $scratch))
  (i64.store (local.get $out)
    (i64.add (i64.mul (i64.load (global.get $scratch)) (i64.const 1000000000)) (i64.load32_u offset=8 (global.get $scratch))))
  (i32.const 0))

(func (export "random_get") (param $out i32) (param $size i32) (result i32)
  (call $random_bytes (i64.extend_i32_u (local.get $size)) (global.get $scratch))
  (if (i32.ne (i32.load offset=4 (global.get $scratch)) (local.get $size)) (then unreachable))
  (memory.copy (local.get $out) (i32.load (global.get $scratch)) (local.get $size))
  (call $free (i32.load (global.get $scratch)))
  (i32.const 0))
