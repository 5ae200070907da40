export const { ReadableStream, ReadableStreamBYOBReader, ReadableStreamDefaultReader, TransformStream, WritableStream } = globalThis;
export const { ReadableByteStreamController, ReadableStreamBYOBRequest, ReadableStreamDefaultController } = globalThis;
export const { ByteLengthQueuingStrategy, CountQueuingStrategy, CompressionStream, DecompressionStream } = globalThis;
export const { TextDecoderStream, TextEncoderStream, TransformStreamDefaultController } = globalThis;
export const { WritableStreamDefaultController, WritableStreamDefaultWriter } = globalThis;
