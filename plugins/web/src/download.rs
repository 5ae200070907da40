//! Fetching a text document. The host checks the request, and each redirect, against the grants.

use encoding_rs::Encoding;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use mime::Mime;
use std::io::Read;
use toolbay_sdk::http::Request;
use toolbay_sdk::{Error, Result};
use url::Url;

const MOST_MIB: u64 = 4;
const ACCEPT: &str = "text/markdown, text/html;q=0.9, text/*;q=0.8, application/json;q=0.8, */*;q=0.1";
const TEXT_FORMATS: [&str; 6] = ["json", "xml", "javascript", "yaml", "toml", "x-ndjson"];
/// No server packs a page more often than this.
const MOST_PACKINGS: usize = 4;

pub struct Download {
    /// Where the redirects ended.
    pub url: Url,
    pub body: Vec<u8>,
    pub is_html: bool,
    /// The one that the header names, if it is known.
    pub encoding: Option<&'static Encoding>,
}

/// The encoding that a `Content-Type` names. Browsers pass over a name that they do not know.
pub fn encoding_in(content_type: &str) -> Option<&'static Encoding> {
    let parsed: Mime = content_type.trim().parse().ok()?;
    Encoding::for_label_no_replacement(parsed.get_param(mime::CHARSET)?.as_str().as_bytes())
}

fn is_text(media_type: &str) -> bool {
    let format = media_type.strip_prefix("application/").and_then(|subtype| subtype.rsplit('+').next());
    media_type.starts_with("text/") || format.is_some_and(|format| TEXT_FORMATS.contains(&format))
}

pub fn get(wanted: &Url) -> Result<Download> {
    let request = Request::new("GET", wanted.as_str()).header("accept", ACCEPT).header("user-agent", "toolbay-web/1.0");
    // With this header the body comes as it was sent, so that it can be unpacked within a bound.
    let response = request.header("accept-encoding", "gzip, deflate, br").send()?;
    let url = Url::parse(&response.url)?;
    if !(200..300).contains(&response.status) {
        return Err(Error::new(format!("{url} answered with status {}", response.status)));
    }
    let content_type = response.header("content-type").unwrap_or("text/plain");
    let media_type = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    if !is_text(&media_type) {
        return Err(Error::new(format!("{url} is {media_type}; fetch_page reads only HTML, text, JSON and XML")));
    }
    let body = unpack(&response.body, response.header("content-encoding").unwrap_or_default());
    Ok(Download {
        body: body.map_err(|why| Error::new(format!("{url} {why}")))?,
        is_html: matches!(&*media_type, "text/html" | "application/xhtml+xml"),
        encoding: encoding_in(content_type),
        url,
    })
}

fn unpack(body: &[u8], packings: &str) -> Result<Vec<u8>> {
    let mut reader: Box<dyn Read> = Box::new(body);
    for (count, packing) in packings.rsplit(',').filter(|_| !body.is_empty()).enumerate() {
        reader = match &*packing.trim().to_ascii_lowercase() {
            _ if count == MOST_PACKINGS => return Err(Error::new("came compressed too many times")),
            "" | "identity" => reader,
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(reader)),
            "deflate" => Box::new(ZlibDecoder::new(reader)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(reader, 1 << 16)),
            other => return Err(Error::new(format!("came compressed with {other}, which was not asked for"))),
        };
    }
    let mut unpacked = Vec::new();
    let read = reader.take((MOST_MIB << 20) + 1).read_to_end(&mut unpacked);
    if read.map_err(|error| Error::new(format!("cannot be unpacked: {error}")))? as u64 > MOST_MIB << 20 {
        return Err(Error::new(format!("is larger than the {MOST_MIB} MiB that fetch_page reads")));
    }
    Ok(unpacked)
}
