//! A small HTTP client, for the origins that the operator granted. As a browser does, it follows
//! redirects and undoes compression.

#[cfg(test)]
mod tests;
mod url;
#[cfg(target_arch = "wasm32")]
mod wasi;

use crate::{Error, Result, json};
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use serde::{Serialize, de::DeserializeOwned};
use std::io::Read;
use url::Url;

/// As many as browsers follow.
const MOST_REDIRECTS: usize = 20;
/// These are for the origin that they were written for.
const CREDENTIALS: [&str; 3] = ["authorization", "cookie", "proxy-authorization"];
/// These go with the body, when a redirect drops that.
const OF_THE_BODY: [&str; 5] =
    ["content-encoding", "content-language", "content-length", "content-location", "content-type"];

/// A request that has not been sent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The method, such as `GET`.
    pub method: String,
    /// The whole URL.
    pub url: String,
    /// The headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
    follows_redirects: bool,
}

/// A whole response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
    /// Where it came from, after any redirects.
    pub url: String,
}

/// Sends a GET request.
pub fn get(url: &str) -> Result<Response> {
    Request::new("GET", url).send()
}

fn find<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.as_str())
}

fn remove(headers: &mut Vec<(String, String)>, names: &[&str]) {
    headers.retain(|(name, _)| !names.contains(&name.as_str()));
}

impl Request {
    /// A request with no headers and no body.
    pub fn new(method: &str, url: &str) -> Self {
        Self { method: method.into(), url: url.into(), headers: Vec::new(), body: Vec::new(), follows_redirects: true }
    }

    /// Adds a parameter to the URL's query, and encodes it.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url = url::with_parameter(&self.url, name, value);
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    fn header_unless_set(self, name: &str, value: &str) -> Self {
        if find(&self.headers, name).is_some() { self } else { self.header(name, value) }
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets a JSON body.
    pub fn json(self, value: &impl Serialize) -> Result<Self> {
        Ok(self.header_unless_set("content-type", "application/json").body(json::write(value)?))
    }

    /// With `false`, a redirect is returned like any other response.
    pub fn follow_redirects(mut self, follows: bool) -> Self {
        self.follows_redirects = follows;
        self
    }

    /// Sends the request and reads the whole response, whatever its status. A request with its own
    /// `Accept-Encoding` gets the body as it came.
    pub fn send(self) -> Result<Response> {
        let decodes = find(&self.headers, "accept-encoding").is_none();
        // A part of a compressed body could not be decoded.
        let codings = if find(&self.headers, "range").is_some() { "identity" } else { "gzip, deflate" };
        let mut request = self.header_unless_set("accept-encoding", codings).header_unless_set("accept", "*/*");
        let mut url = Url::parse(&request.url)?;
        for _ in 0..=MOST_REDIRECTS {
            request.url = url.to_string();
            let response = Response { url: request.url.clone(), ..request.exchange(&url)? };
            let is_redirect = matches!(response.status, 301..=303 | 307 | 308) && request.follows_redirects;
            let Some(location) = response.header("location").filter(|_| is_redirect) else {
                return if decodes { response.decoded() } else { Ok(response) };
            };
            let next = url.join(location)?;
            request.redirect(response.status, next.origin() == url.origin());
            url = next;
        }
        Err(Error::new(format!("{url} was reached after over {MOST_REDIRECTS} redirects")))
    }

    fn redirect(&mut self, status: u16, is_same_origin: bool) {
        let is_method = |method: &str| self.method.eq_ignore_ascii_case(method);
        if status == 303 && !is_method("HEAD") || matches!(status, 301 | 302) && is_method("POST") {
            self.method = "GET".into();
            self.body.clear();
            remove(&mut self.headers, &OF_THE_BODY);
        }
        if !is_same_origin {
            remove(&mut self.headers, &CREDENTIALS);
        }
    }

    #[cfg(target_arch = "wasm32")]
    fn exchange(&self, url: &Url) -> Result<Response> {
        wasi::exchange(self, url)
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn exchange(&self, _: &Url) -> Result<Response> {
        Ok(crate::testing::server()?(self))
    }
}

impl Response {
    /// A response with no headers, as the server of a test gives.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), url: String::new() }
    }

    /// Adds a header.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    fn decoded(mut self) -> Result<Self> {
        let mut body = Vec::new();
        let decoded = match self.header("content-encoding").unwrap_or_default().to_ascii_lowercase().as_str() {
            _ if self.body.is_empty() => return Ok(self),
            "gzip" | "x-gzip" => MultiGzDecoder::new(&self.body[..]).read_to_end(&mut body),
            "deflate" => ZlibDecoder::new(&self.body[..]).read_to_end(&mut body),
            _ => return Ok(self),
        };
        decoded.map_err(|error| Error::new(format!("the body of {} cannot be decompressed: {error}", self.url)))?;
        remove(&mut self.headers, &["content-encoding", "content-length"]);
        Ok(Self { body, ..self })
    }

    /// The first header of this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        find(&self.headers, name)
    }

    /// The body as UTF-8 text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(json::read(str::from_utf8(&self.body)?)?)
    }
}
