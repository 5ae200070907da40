export { default } from "jco-std/stream/index.js";
export { Duplex, PassThrough, Readable, Stream, Transform, Writable, duplexPair, promises } from "jco-std/stream/index.js";
export { addAbortSignal, compose, destroy, finished, pipeline } from "jco-std/stream/index.js";
export { isDestroyed, isDisturbed, isErrored, isReadable, isWritable } from "jco-std/stream/index.js";
export { getDefaultHighWaterMark, setDefaultHighWaterMark } from "jco-std/stream/index.js";
