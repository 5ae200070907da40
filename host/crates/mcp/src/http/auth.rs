//! Sign-in: Toolbay as an OAuth 2.1 resource server, and static bearer tokens. A token goes no
//! further than this module.

mod issuer;
mod jwks;
mod refusal;
mod resource;
mod tokens;

use super::response::{self, Response, refuse};
use crate::protocol::Error;
use anyhow::ensure;
use http::request::Parts;
use http::{HeaderValue, StatusCode, Uri, header};
use issuer::Issuer;
use refusal::{Reason, Refusal};
use serde_json::{Value, json};
use std::sync::Arc;
use tokens::Tokens;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbay_core::history::History;
use toolbay_core::model::Caller;
use toolbay_core::settings::{Applied, Settings};
use toolbay_core::throttle::Throttle;

pub struct Auth {
    /// The settings as they were at the start.
    settings: Arc<Settings>,
    /// Every request comes from this caller until sign-in is on. It is revoked then, and for good.
    anonymous: Arc<Caller>,
    required: CancellationToken,
    tokens: Arc<Tokens>,
    issuer: Option<Issuer>,
    log: Throttle,
    history: Arc<History>,
    _stops_its_tasks: DropGuard,
}

/// Marks a response that needs a `WWW-Authenticate` header, which [`Auth::challenge`] then writes.
#[derive(Clone)]
enum Challenge {
    NoToken,
    InvalidToken(Reason),
    InsufficientScope(Vec<String>),
}

/// Names all that the operation needs at once, so that the client steps up only once.
pub fn demand_scopes(response: &mut Response, error: &Error) {
    let scopes = error.data.iter().filter_map(|data| data["scopes"].as_array()).flatten();
    let scopes = scopes.filter_map(Value::as_str).map(String::from).collect();
    response.extensions_mut().insert(Challenge::InsufficientScope(scopes));
}

impl Auth {
    pub fn new(applied: &Applied, history: Arc<History>) -> anyhow::Result<Self> {
        let settings = applied.current();
        let required = CancellationToken::new();
        if settings.auth.is_on() {
            let admits_someone = settings.auth.issuer.is_some() || !settings.auth.token.is_empty();
            ensure!(admits_someone, "[auth] needs an `issuer` or a [[auth.token]]");
            required.cancel();
        }
        let tokens = Arc::new(Tokens::new(&settings.auth.token)?);
        let stop = CancellationToken::new();
        let issuer = Issuer::start(&settings, &stop)?;
        tokens.follow_settings(applied, required.clone());
        tokio::spawn(stop.clone().run_until_cancelled_owned(tokens.clone().follow_files()));
        let anonymous = Caller {
            id: Caller::local().id.clone(),
            scopes: None,
            is_listed_by_scopes: false,
            claims: None,
            expires: None,
            revoked: Some(required.clone()),
        };
        Ok(Self {
            settings,
            anonymous: anonymous.into(),
            required,
            tokens,
            issuer,
            log: Throttle::default(),
            history,
            _stops_its_tasks: stop.drop_guard(),
        })
    }

    pub async fn caller(&self, head: &Parts) -> Result<Arc<Caller>, Box<Response>> {
        if !self.required.is_cancelled() {
            return Ok(self.anonymous.clone());
        }
        match self.sign_in(head).await {
            Ok(caller) => Ok(caller.into()),
            Err(refusal) => {
                refusal.log(&self.log);
                refusal.record(&self.history);
                Err(self.refuse(refusal.reason).into())
            }
        }
    }

    async fn sign_in(&self, head: &Parts) -> Result<Caller, Refusal> {
        let token = bearer_token(head).ok_or(Reason::NoToken)?;
        let caller = match (self.tokens.caller(token), &self.issuer) {
            (Ok(caller), _) => caller,
            (Err(reason), None) => return Err(reason.into()),
            (Err(reason), Some(issuer)) => match Box::pin(issuer.caller(token, &head.uri)).await {
                // What is no JWT may be the static token whose file could not be read.
                Err(refusal) if refusal.reason == Reason::Unknown && reason != Reason::Unknown => Err(reason.into()),
                verdict => verdict,
            }?,
        };
        let needed = &self.settings.auth.scopes;
        if !caller.has_scopes(needed) {
            let held = caller.scopes.unwrap_or_default();
            let detail = format!("{} has {held:?}, and `scopes` under [auth] is {needed:?}", caller.id);
            return Err(Reason::MissingScope.with(detail));
        }
        Ok(caller)
    }

    fn refuse(&self, reason: Reason) -> Response {
        let challenge = match reason {
            Reason::KeysUnavailable | Reason::TokenFileUnavailable => {
                let mut response = refuse(StatusCode::SERVICE_UNAVAILABLE, Error::unavailable(reason.description()));
                response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("2"));
                return response;
            }
            Reason::MissingScope => {
                let error = Error::missing_scopes(&self.settings.auth.scopes);
                let mut response = refuse(StatusCode::FORBIDDEN, error.clone());
                demand_scopes(&mut response, &error);
                return response;
            }
            Reason::NoToken => Challenge::NoToken,
            _ => Challenge::InvalidToken(reason),
        };
        let mut response = refuse(StatusCode::UNAUTHORIZED, Error::new(Error::UNAUTHORIZED, reason.description()));
        response.extensions_mut().insert(challenge);
        response
    }

    /// Writes the challenge into a response that needs one. `uri` is what the client requested.
    pub fn challenge(&self, uri: &Uri, response: &mut Response) {
        let (error, description, more_scopes) = match response.extensions_mut().remove() {
            None => return,
            Some(Challenge::NoToken) => ("", "", Vec::new()),
            Some(Challenge::InvalidToken(reason)) => ("invalid_token", reason.description(), Vec::new()),
            Some(Challenge::InsufficientScope(scopes)) => ("insufficient_scope", "", scopes),
        };
        let scopes = self.scopes_to_ask_for(&more_scopes).join(" ");
        let metadata_url = self.issuer.as_ref().map(|issuer| issuer.resource.metadata_url(uri)).unwrap_or_default();
        let mut challenge = String::from("Bearer realm=\"toolbay\"");
        for (name, value) in [
            ("error", error),
            ("error_description", description),
            ("scope", &scopes),
            ("resource_metadata", &metadata_url),
        ] {
            if !value.is_empty() {
                // No value holds a quote, but a URL's query may hold a backslash.
                challenge += &format!(", {name}=\"{}\"", value.replace('\\', "\\\\"));
            }
        }
        if let Ok(challenge) = HeaderValue::try_from(challenge) {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
    }

    /// The protected resource metadata of RFC 9728, if `uri` is where that is served.
    pub fn metadata(&self, uri: &Uri) -> Option<Response> {
        let mut document = json!({
            "resource": self.issuer.as_ref()?.resource.described_at(uri)?,
            "authorization_servers": [self.settings.auth.issuer],
            "bearer_methods_supported": ["header"],
            "resource_name": self.settings.server.name,
        });
        if !self.settings.auth.scopes.is_empty() {
            document["scopes_supported"] = json!(self.scopes_to_ask_for(&[]));
        }
        Some(response::json(StatusCode::OK, document.to_string().into()))
    }

    /// The scopes that every request needs, and `more`, as the issuer spells them.
    fn scopes_to_ask_for(&self, more: &[String]) -> Vec<String> {
        let auth = &self.settings.auth;
        let prefix = auth.scope_prefix.as_deref().unwrap_or_default();
        let more = more.iter().filter(|scope| !auth.scopes.contains(scope));
        auth.scopes.iter().chain(more).map(|scope| format!("{prefix}{scope}")).collect()
    }
}

fn bearer_token(head: &Parts) -> Option<&str> {
    let (scheme, token) = super::headers::single(&head.headers, "authorization").ok()??.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
