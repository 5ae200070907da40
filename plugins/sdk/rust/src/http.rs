//! A small HTTP client, for the origins that the operator granted. It follows no redirects.

use crate::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use std::io::{Read, Write};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

/// A request that has not been sent.
#[derive(Clone, Debug)]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, Vec<u8>)>,
    body: Vec<u8>,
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
}

/// Sends a GET request.
pub fn get(url: &str) -> Result<Response> {
    Request::new("GET", url).send()
}

impl Request {
    /// A request with no headers and no body.
    pub fn new(method: &str, url: &str) -> Self {
        Self { method: method.into(), url: url.into(), headers: Vec::new(), body: Vec::new() }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets a JSON body.
    pub fn json(self, value: &impl Serialize) -> Result<Self> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(value)?))
    }

    /// Sends the request and reads the whole response, whatever its status.
    pub fn send(mut self) -> Result<Response> {
        let invalid = |()| Error::new(format!("{} {} is not a valid HTTP request", self.method, self.url));
        let (scheme, rest) = match self.url.split_once("://") {
            Some(("http", rest)) => (Scheme::Http, rest),
            Some(("https", rest)) => (Scheme::Https, rest),
            _ => return Err(invalid(())),
        };
        let rest = rest.split('#').next().unwrap_or_default();
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if !self.body.is_empty() {
            self.headers.push(("content-length".into(), self.body.len().to_string().into()));
        }
        let request = OutgoingRequest::new(Fields::from_list(&self.headers)?);
        request.set_method(&Method::Other(self.method.clone())).map_err(invalid)?;
        request.set_scheme(Some(&scheme)).map_err(invalid)?;
        request.set_authority(Some(authority)).map_err(invalid)?;
        let slash = if path.starts_with('/') { "" } else { "/" };
        request.set_path_with_query(Some(&format!("{slash}{path}"))).map_err(invalid)?;

        let body = (!self.body.is_empty()).then(|| request.body()).transpose().map_err(invalid)?;
        let pending = outgoing_handler::handle(request, None)?;
        if let Some(body) = body {
            // If the write fails, the response says why.
            if body.write().map_err(invalid)?.write_all(&self.body).is_ok() {
                OutgoingBody::finish(body, None)?;
            }
        }
        pending.subscribe().block();
        let response = pending.get().ok_or(()).flatten().map_err(invalid)?;
        let response = response.map_err(|code| Error::new(format!("{} failed: {code}", self.url)))?;

        let headers = response.headers().entries().into_iter();
        let headers = headers.map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned())).collect();
        let (incoming, mut body) = (response.consume().map_err(invalid)?, Vec::new());
        incoming.stream().map_err(invalid)?.read_to_end(&mut body)?;
        Ok(Response { status: response.status(), headers, body })
    }
}

impl Response {
    /// The first header of this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The body as UTF-8 text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }
}
