//! The entries of `net` and `tcp`.

use super::Origin;
use crate::text::quoted;
use http::Method;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use std::fmt;
use std::net::IpAddr;
use url::{Host, Url};

/// An origin, perhaps narrowed to some methods and a path: `GET,POST https://api.example.com/search/*`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct NetRule {
    /// Empty for all.
    methods: Vec<Method>,
    pub origin: Origin,
    /// A `*` at the end stands for anything, and one elsewhere for one whole segment.
    path: Option<String>,
}

impl NetRule {
    pub fn has_path(&self) -> bool {
        self.path.is_some()
    }

    /// Whether it allows every request to its origin.
    pub fn is_whole(&self) -> bool {
        self.methods.is_empty() && self.path.is_none()
    }

    pub fn allows(&self, method: &Method, url: &Url) -> bool {
        let allows_path = |pattern: &str| path_matches(pattern, url.path()) && !may_climb(url.path());
        self.origin.matches(url) && self.allows_method(method) && self.path.as_deref().is_none_or(allows_path)
    }

    fn allows_method(&self, method: &Method) -> bool {
        self.methods.is_empty() || self.methods.contains(method)
    }

    /// Whether all that `other` allows, this allows too.
    pub fn covers(&self, other: &Self) -> bool {
        let has_methods = !other.methods.is_empty() && other.methods.iter().all(|method| self.allows_method(method));
        let covers_path = match (&self.path, &other.path) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(own), Some(other)) => path_matches(own, other) && (own.ends_with('*') || !other.ends_with('*')),
        };
        self.origin.covers(&other.origin) && (self.methods.is_empty() || has_methods) && covers_path
    }
}

pub fn path_matches(pattern: &str, path: &str) -> bool {
    let mut given = path.split('/');
    let mut wanted = pattern.split('/').peekable();
    while let Some(part) = wanted.next() {
        let Some(segment) = given.next() else { return false };
        match part.strip_suffix('*') {
            Some(start) if wanted.peek().is_none() => return segment.starts_with(start),
            Some(_) if !segment.is_empty() => {}
            None if part == segment => {}
            _ => return false,
        }
    }
    given.next().is_none()
}

/// A URL's own `..` is gone by now. Some servers find more: after decoding once or twice, between
/// backslashes, or before a `;`.
pub fn may_climb(path: &str) -> bool {
    let once = percent_decode_str(path).decode_utf8_lossy();
    let twice = percent_decode_str(&once).decode_utf8_lossy();
    twice.split(['/', '\\', ';']).any(|segment| segment.trim_matches([' ', '\0', '\t']) == "..")
}

impl From<Origin> for NetRule {
    fn from(origin: Origin) -> Self {
        Self { methods: Vec::new(), origin, path: None }
    }
}

impl TryFrom<String> for NetRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if let Ok(origin) = Origin::try_from(text.clone()) {
            return Ok(origin.into());
        }
        let wrong = |why: &str| format!("{} {why}", quoted(&text));
        let (methods, address) = text.trim().rsplit_once(char::is_whitespace).unwrap_or(("", text.trim()));
        let url = Url::parse(address).ok().filter(|url| url.username().is_empty() && url.password().is_none());
        let Some((url, origin)) = url.zip(Origin::of(address)) else {
            return Err(wrong(
                "is not an origin such as \"https://api.example.com\" or \"https://*.example.org\", nor one with \
                 methods and a path, such as \"GET,POST https://api.example.com/search/*\"",
            ));
        };
        if url.query().is_some() || url.fragment().is_some() {
            return Err(wrong("has a query or a fragment, which a rule cannot hold a request to"));
        }
        let before_the_end = url.path().strip_suffix('*').unwrap_or(url.path());
        let (whole_segments, last) = before_the_end.rsplit_once('/').unwrap_or_default();
        if last.contains('*') || whole_segments.split('/').any(|part| part.contains('*') && part != "*") {
            return Err(wrong("has a `*` that is neither a whole segment of its path nor its end"));
        }
        let method = |name: &str| {
            let is_word = name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
            let method = Method::from_bytes(name.trim().to_ascii_uppercase().as_bytes()).ok().filter(|_| is_word);
            method.ok_or_else(|| wrong("must begin with its methods, with commas between them, or with its origin"))
        };
        let names = methods.split(',').map(str::trim).filter(|_| !methods.is_empty());
        Ok(Self {
            methods: names.map(method).collect::<Result<_, _>>()?,
            path: Some(url.path().to_owned()).filter(|path| path != "/" && path != "/*"),
            origin,
        })
    }
}

impl fmt::Display for NetRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.methods.is_empty() {
            write!(f, "{} ", self.methods.iter().map(Method::as_str).collect::<Vec<_>>().join(","))?;
        }
        write!(f, "{}{}", self.origin, self.path.as_deref().unwrap_or_default())
    }
}

/// One host and port: `db.example.com:5432`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Endpoint {
    pub host: Host,
    pub port: u16,
}

impl Endpoint {
    /// The address, if the operator wrote one rather than a name.
    pub fn address(&self) -> Option<IpAddr> {
        match self.host {
            Host::Domain(_) => None,
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
        }
    }

    pub fn is_localhost(&self) -> bool {
        self.host == Host::Domain("localhost")
    }
}

impl TryFrom<String> for Endpoint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let endpoint = text.rsplit_once(':').filter(|_| !text.contains('*')).and_then(|(host, port)| {
            Some(Self { host: Host::parse(host).ok()?, port: port.parse().ok().filter(|port| *port > 0)? })
        });
        endpoint.ok_or_else(|| format!("{} is not one host and port, such as \"db.example.com:5432\"", quoted(&text)))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(text: &str) -> NetRule {
        text.to_owned().try_into().unwrap()
    }

    #[test]
    fn a_rule_holds_a_request_to_its_methods_and_path() {
        for (granted, request, expected) in [
            ("https://a.test/", "DELETE /any/thing", true),
            ("get, Post https://a.test", "POST /x", true),
            ("GET https://a.test", "POST /x", false),
            ("https://a.test/repos/acme/*", "GET /repos/acme/x/y?z=1", true),
            ("https://a.test/repos/acme/*", "GET /repos/acme/group%2Fproject", true),
            ("https://a.test/repos/acme/*", "GET /repos/acme", false),
            ("https://a.test/repos/acme/*", "GET /repos/acme-evil/x", false),
            ("https://a.test/repos/acme/*", "GET /repos/acme/../other", false),
            ("https://a.test/repos/acme/*", "GET /repos/acme/%2e%2E/other", false),
            ("https://a.test/repos/acme/*", "GET /repos/acme/..%2fother", false),
            ("https://a.test/repos/acme/*", "GET /repos/acme/%252e%252e%252fother", false),
            ("https://a.test/repos/acme/*", "GET /repos/acme/..%5cother", false),
            ("https://a.test/repos/acme/*", "GET /repos/acme/..;/other", false),
            ("https://a.test/repos/*/issues", "GET /repos/x/issues", true),
            ("https://a.test/repos/*/issues", "GET /repos/x/y/issues", false),
            ("https://a.test/repos/*/issues", "GET /repos//issues", false),
            ("https://a.test/user", "GET /user", true),
            ("https://a.test/user", "GET /user/keys", false),
            ("https://a.test/user*", "GET /users/x", true),
        ] {
            let (method, path) = request.split_once(' ').unwrap();
            let url = format!("https://a.test{path}").parse().unwrap();
            assert_eq!(rule(granted).allows(&method.parse().unwrap(), &url), expected, "{granted}: {request}");
        }
    }

    #[test]
    fn what_could_not_be_enforced_is_refused() {
        for bad in ["GET", "GET POST https://a.test", "https://a.test/?x=1", "https://a.test/a*b", "https://u@a.test/x"]
        {
            assert!(NetRule::try_from(bad.to_owned()).is_err(), "{bad}");
        }
        for bad in ["db.test", "db.test:0", "*.db.test:5432", "tcp://db.test:5432", "::1:5432"] {
            assert!(Endpoint::try_from(bad.to_owned()).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_rule_reads_back_and_allows_all_that_one_it_covers_does() {
        let mut random = fastrand::Rng::with_seed(11);
        let mut path = |parts: &[&str]| -> String {
            (0..random.usize(..4)).map(|_| format!("/{}", random.choice(parts).unwrap())).collect()
        };
        let mut covered = 0;
        for round in 0..20_000 {
            let methods = ["", "GET ", "GET,PUT "];
            let wide = rule(&format!("{}https://a.test{}", methods[round % 3], path(&["a", "b", "*"])));
            let narrow = rule(&format!("{}https://a.test{}", methods[round / 3 % 3], path(&["a", "b", "*"])));
            assert_eq!(rule(&wide.to_string()), wide);
            let url = format!("https://a.test{}", path(&["a", "b", ""])).parse().unwrap();
            for method in [Method::GET, Method::PUT, Method::POST] {
                if wide.covers(&narrow) && narrow.allows(&method, &url) {
                    covered += 1;
                    assert!(wide.allows(&method, &url), "{wide} covers {narrow}, but not {method} {url}");
                }
            }
        }
        assert!(covered > 1000);
    }
}
