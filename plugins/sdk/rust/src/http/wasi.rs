//! One request and its response, through `wasi:http`.

use super::url::Url;
use super::{Request, Response};
use crate::{Error, Result};
use std::io::{Read, Write};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

pub fn exchange(sent: &Request, url: &Url) -> Result<Response> {
    let invalid = |()| Error::new(format!("{} {url} is not a valid HTTP request", sent.method));
    let given = sent.headers.iter().filter(|(name, _)| name != "content-length");
    let mut headers: Vec<_> = given.map(|(name, value)| (name.clone(), value.clone().into_bytes())).collect();
    if !sent.body.is_empty() {
        headers.push(("content-length".into(), sent.body.len().to_string().into()));
    }
    let (scheme, authority) = url.origin();
    let request = OutgoingRequest::new(Fields::from_list(&headers)?);
    request.set_method(&Method::Other(sent.method.clone())).map_err(invalid)?;
    request.set_scheme(Some(if scheme == "https" { &Scheme::Https } else { &Scheme::Http })).map_err(invalid)?;
    request.set_authority(Some(authority)).map_err(invalid)?;
    request.set_path_with_query(Some(&url.path_with_query())).map_err(invalid)?;

    let body = (!sent.body.is_empty()).then(|| request.body()).transpose().map_err(invalid)?;
    let pending = outgoing_handler::handle(request, None)?;
    if let Some(body) = body {
        // If the write fails, the response says why.
        if body.write().map_err(invalid)?.write_all(&sent.body).is_ok() {
            OutgoingBody::finish(body, None)?;
        }
    }
    pending.subscribe().block();
    let response = pending.get().ok_or(()).flatten().map_err(invalid)?;
    let response = response.map_err(|code| match code {
        ErrorCode::HttpRequestDenied => Error::new(format!("{url} failed: the request is not allowed")),
        code => Error::new(format!("{url} failed: {code}")),
    })?;

    let headers = response.headers().entries().into_iter();
    let headers = headers.map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned())).collect();
    let incoming = response.consume().map_err(invalid)?;
    let mut body = Vec::new();
    incoming.stream().map_err(invalid)?.read_to_end(&mut body)?;
    Ok(Response { headers, ..Response::new(response.status(), body) })
}
