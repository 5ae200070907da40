//! URLs. The crate `url` would add its tables of Unicode to every plugin that makes a request.

use crate::{Error, Result};
use fluent_uri::{Uri, UriRef};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use std::fmt;

/// What people and servers write in URLs, though RFC 3986 does not allow it.
const STRAY: AsciiSet =
    CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
const STRAY_AFTER_HOST: AsciiSet = STRAY.add(b'[').add(b']');
const IN_PARAMETER: AsciiSet = NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// An absolute URL of HTTP or HTTPS, with no fragment.
pub struct Url(Uri<String>);

fn without_fragment(text: &str) -> &str {
    text.split('#').next().unwrap_or_default()
}

pub fn with_parameter(url: &str, name: &str, value: &str) -> String {
    let url = without_fragment(url);
    let separator = if url.contains('?') { '&' } else { '?' };
    let [name, value] = [name, value].map(|text| utf8_percent_encode(text, &IN_PARAMETER));
    format!("{url}{separator}{name}={value}")
}

/// Makes a valid reference of what a browser would take.
fn encoded(text: &str) -> String {
    let text = without_fragment(text.trim());
    let host_start = text.find("//").filter(|at| !text[..*at].contains(['/', '?'])).map(|at| at + 2);
    let host_end = host_start.map_or(0, |start| text[start..].find(['/', '?']).map_or(text.len(), |at| start + at));
    let (start, rest) = text.split_at(host_end);
    let mut encoded = utf8_percent_encode(start, &STRAY).to_string();
    let mut pieces = rest.split('%');
    encoded.extend(utf8_percent_encode(pieces.next().unwrap_or_default(), &STRAY_AFTER_HOST));
    for piece in pieces {
        let is_escape = piece.len() >= 2 && piece.bytes().take(2).all(|byte| byte.is_ascii_hexdigit());
        encoded += if is_escape { "%" } else { "%25" };
        encoded.extend(utf8_percent_encode(piece, &STRAY_AFTER_HOST));
    }
    encoded
}

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        Self::of(Uri::parse(encoded(text)).ok(), text)
    }

    /// Where a `Location` of a response from here leads.
    pub fn join(&self, location: &str) -> Result<Self> {
        let reference = UriRef::parse(encoded(location)).ok();
        Self::of(reference.and_then(|reference| reference.resolve_against(&self.0).ok()), location)
    }

    fn of(uri: Option<Uri<String>>, text: &str) -> Result<Self> {
        let url = uri
            .map(Self)
            .filter(|url| matches!(url.origin(), (scheme, host) if scheme.starts_with("http") && !host.is_empty()));
        url.ok_or_else(|| Error::new(format!("{text} is not a valid HTTP URL")))
    }

    /// The scheme and the authority.
    pub fn origin(&self) -> (&'static str, &str) {
        let known = ["http", "https"].into_iter().find(|known| known.eq_ignore_ascii_case(self.0.scheme().as_str()));
        (known.unwrap_or_default(), self.0.authority().map_or("", |authority| authority.as_str()))
    }

    pub fn path_with_query(&self) -> String {
        let path = if self.0.path().is_empty() { "/" } else { self.0.path().as_str() };
        self.0.query().map_or_else(|| path.into(), |query| format!("{path}?{query}"))
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, authority) = self.origin();
        write!(f, "{scheme}://{authority}{}", self.path_with_query())
    }
}
