import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { outcome } from "../seeded.js";

const WORDS = ["the ", "quick ", "fox ", "é", "\n", "0123456789"];
const FORMS = [["gzip", "Gunzip"], ["deflate", "Inflate"], ["deflateRaw", "InflateRaw"], ["gzip", "Unzip"], ["deflate", "Unzip"]];

function through(stream, parts) {
  return buffer(Readable.from(parts).pipe(stream));
}

/** Compressors may differ in their bytes, so each side unpacks what the other has packed, which comes as `packed`. */
export async function crossing({ packed, text, pieces, pick }) {
  const answers = [];
  for (const [index, [pack, unpack]] of FORMS.entries()) {
    if (packed) {
      const bytes = Buffer.from(packed[index], "base64");
      const whole = zlib[`${unpack[0].toLowerCase()}${unpack.slice(1)}Sync`](bytes);
      answers.push([whole.toString(), whole.equals(await through(zlib[`create${unpack}`](), pieces(bytes, 50)))]);
    } else {
      answers.push((await promisify(zlib[pack])(text(WORDS, 400), { level: pick([0, 1, 6, 9]) })).toString("base64"));
    }
  }
  return answers;
}

/** `brotli` is what Node has compressed. */
export async function unbrotli({ brotli, pieces }) {
  const bytes = Buffer.from(brotli, "base64");
  const cut = outcome(() => zlib.brotliDecompressSync(bytes.subarray(0, bytes.length / 2)));
  return [zlib.brotliDecompressSync(bytes).toString(), `${await through(zlib.createBrotliDecompress(), pieces(bytes, 99))}`, "failed" in cut];
}

export async function large() {
  const input = Buffer.alloc(150_000, "abcdefg");
  const packed = await through(zlib.createGzip({ level: 1 }), [input.subarray(0, 70_000), input.subarray(70_000)]);
  const plainly = await Promise.all([input, ""].map((each) => promisify(zlib.gzip)(each)));
  return [[packed, ...plainly].map((each) => zlib.gunzipSync(each).equals(input)), outcome(() => zlib.gunzipSync(packed, { maxOutputLength: 100_000 }))];
}

export async function faults() {
  const packed = zlib.gzipSync("some text to pack");
  const cut = packed.subarray(0, -9);
  const dictionary = Buffer.from("some text");
  const withDictionary = zlib.deflateSync("some text", { dictionary });
  return [
    outcome(() => zlib.gunzipSync(cut)),
    outcome(() => zlib.gunzipSync(Buffer.of())),
    outcome(() => zlib.inflateSync(packed)),
    outcome(() => zlib.inflateSync(withDictionary)),
    outcome(() => zlib.gzipSync("", { level: 10 })),
    outcome(() => zlib.gzipSync(5)),
    await outcome(() => through(zlib.createGunzip(), [Buffer.from("not gzip")])),
    `${zlib.inflateSync(withDictionary, { dictionary })}`,
    `${zlib.gunzipSync(cut, { finishFlush: zlib.constants.Z_SYNC_FLUSH })}`,
    `${zlib.gunzipSync(Buffer.concat([packed, packed, Buffer.alloc(4)]))}`,
  ];
}

export async function flushing() {
  const deflate = zlib.createDeflate();
  const parts = [];
  deflate.on("data", (part) => parts.push(part)).write("so far");
  await new Promise((resolve) => deflate.flush(() => setImmediate(resolve)));
  return `${zlib.inflateSync(Buffer.concat(parts), { finishFlush: zlib.constants.Z_SYNC_FLUSH })}`;
}
