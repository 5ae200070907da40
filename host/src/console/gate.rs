//! Who gets into the console: a browser that has its address, on a page of its own.
//!
//! The secret is the first step of every path. A cookie would be sent to every port of the machine, and
//! so to whatever else listens there.

use super::reply::Failure;
use http::request::Parts;
use http::{Method, StatusCode, header};
use parking_lot::Mutex;
use std::time::{Duration, Instant};
use toolbay_core::crypto::{sha256, unguessable_id};

pub struct Gate {
    port: u16,
    secret: String,
    ticket: Mutex<Option<Ticket>>,
}

/// Stands in for the secret, once.
struct Ticket {
    key: String,
    expires: Instant,
}

pub enum Entry {
    /// What follows the secret, from its slash on.
    Path(String),
    Redirect(String),
}

/// How long this takes says nothing of the secret.
fn is_same(given: &str, secret: &str) -> bool {
    sha256(given.as_bytes()) == sha256(secret.as_bytes())
}

impl Gate {
    pub fn new(port: u16) -> Self {
        Self { port, secret: unguessable_id(), ticket: Mutex::default() }
    }

    fn address_with(&self, key: &str) -> String {
        format!("http://127.0.0.1:{}/{key}/", self.port)
    }

    pub fn address(&self) -> String {
        self.address_with(&self.secret)
    }

    /// For a browser's command line, which the machine's other users can read.
    pub fn address_for_one_use(&self, lifetime: Duration) -> String {
        let ticket = Ticket { key: unguessable_id(), expires: Instant::now() + lifetime };
        self.address_with(&self.ticket.lock().insert(ticket).key)
    }

    fn use_ticket(&self, key: &str) -> bool {
        let ticket = self.ticket.lock().take_if(|ticket| is_same(key, &ticket.key));
        ticket.is_some_and(|ticket| Instant::now() < ticket.expires)
    }

    /// Any other name may be a stranger's, pointed at this machine.
    fn is_own(&self, authority: &str) -> bool {
        let (name, port) = authority.rsplit_once(':').unwrap_or((authority, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }

    pub fn admit(&self, head: &Parts) -> Result<Entry, Failure> {
        let text = |name| head.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let Some(host) = text(header::HOST).filter(|host| self.is_own(host)) else {
            let why = format!("The console answers only as 127.0.0.1:{0} and localhost:{0}", self.port);
            return Err(Failure::new(StatusCode::FORBIDDEN, why));
        };
        // A browser names the origin of every request that could change something.
        let is_from_own_page = match text(header::ORIGIN) {
            Some(origin) => origin.strip_prefix("http://") == Some(host),
            None => head.method == Method::GET,
        };
        if !is_from_own_page {
            return Err(Failure::new(StatusCode::FORBIDDEN, "The console takes requests only from its own page"));
        }
        let path = head.uri.path().strip_prefix('/').unwrap_or_default();
        let (key, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        let has_secret = is_same(key, &self.secret);
        if has_secret && !rest.is_empty() {
            return Ok(Entry::Path(rest.into()));
        }
        if has_secret || self.use_ticket(key) {
            return Ok(Entry::Redirect(format!("/{}/", self.secret)));
        }
        Err(Failure::new(
            StatusCode::UNAUTHORIZED,
            "Open the whole address that `toolbay console` printed when it last started",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_for_one_use_expires() {
        let gate = Gate::new(7300);
        let admits = |lifetime| {
            let request = http::Request::get(gate.address_for_one_use(lifetime)).header(header::HOST, "127.0.0.1:7300");
            gate.admit(&request.body(()).unwrap().into_parts().0).is_ok()
        };
        assert_eq!([Duration::from_secs(3600), Duration::ZERO].map(admits), [true, false]);
    }
}
