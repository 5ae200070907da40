import { constants } from "jco-std/zlib/constants.js";
import { deflating, inflating, unbrotliing } from "../zlib/codecs.ts";
import { forms } from "../zlib/forms.ts";

export { codes, constants } from "jco-std/zlib/constants.js";
export const { Z_BEST_COMPRESSION, Z_BEST_SPEED, Z_DEFAULT_COMPRESSION, Z_DEFAULT_STRATEGY, Z_NO_COMPRESSION } = constants;
export const { Z_FINISH, Z_FULL_FLUSH, Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH } = constants;

export const [Deflate, createDeflate, deflate, deflateSync] = forms(deflating("zlib"));
export const [DeflateRaw, createDeflateRaw, deflateRaw, deflateRawSync] = forms(deflating("raw"));
export const [Gzip, createGzip, gzip, gzipSync] = forms(deflating("gzip"));
export const [Inflate, createInflate, inflate, inflateSync] = forms(inflating("zlib"));
export const [InflateRaw, createInflateRaw, inflateRaw, inflateRawSync] = forms(inflating("raw"));
export const [Gunzip, createGunzip, gunzip, gunzipSync] = forms(inflating("gzip"));
export const [Unzip, createUnzip, unzip, unzipSync] = forms(inflating("either"));
export const [BrotliDecompress, createBrotliDecompress, brotliDecompress, brotliDecompressSync] = forms(unbrotliing);
