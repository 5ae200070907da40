//! `[auth]`. Its static tokens are reloaded, and its other keys are read at start only.

use super::SecretSource;
use super::values::{check_scopes, resolve_all};
use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Deserializer};
use std::path::{Path, PathBuf};
use url::Url;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuthSettings {
    /// A token's `iss` is compared with this as written, so it is no `Url`, which would add a slash.
    pub issuer: Option<String>,
    /// Other values of `iss` that the same issuer writes, as Entra does in its v1.0 tokens.
    pub issuer_aliases: Vec<String>,
    pub jwks_url: Option<Url>,
    pub public_url: Option<Url>,
    /// Tells every client to ask for a token for `public_url`, whichever URL it used.
    pub fixed_resource: bool,
    /// The default is `public_url`.
    #[serde(deserialize_with = "one_or_more")]
    pub audience: Option<Vec<String>>,
    /// A token with no `aud` is accepted if its `client_id` is one of these. Cognito issues such tokens.
    pub clients_without_audience: Vec<String>,
    pub scopes: Vec<String>,
    /// What the issuer wants in front of each scope that a client asks for.
    pub scope_prefix: Option<String>,
    /// The claims that hold scopes, by name or by JSON Pointer. The default is `scope` and `scp`.
    pub scope_claims: Option<Vec<String>>,
    /// Lists to an issuer's callers only what their scopes allow, as is always done for static tokens.
    pub list_by_scopes: bool,
    pub token: Vec<StaticToken>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StaticToken {
    pub name: String,
    pub from_env: Option<String>,
    pub from_file: Option<PathBuf>,
    #[serde(default)]
    pub scopes: Vec<String>,
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(one) => Ok(Some(vec![one])),
        more => more.try_into().map_err(|_| serde::de::Error::custom("expected a text or a list of texts")),
    }
}

impl AuthSettings {
    /// Any key turns sign-in on. A table that is left without a token is still valid, as otherwise
    /// removing the last token would break the file, and the last good settings would keep it.
    pub fn is_on(&self) -> bool {
        *self != Self::default()
    }

    /// Whether the lists of some static token may differ from what they were under `old`.
    pub fn rescopes_a_token_of(&self, old: &Self) -> bool {
        let is_rescoped =
            |new: &StaticToken| old.token.iter().any(|old| old.name == new.name && old.scopes != new.scopes);
        self.token.iter().any(is_rescoped)
    }

    pub(super) fn finish(&mut self, base: &Path) -> Result<()> {
        match &self.issuer {
            Some(issuer) => self.check_issuer(issuer)?,
            None => self.check_no_key_needs_an_issuer()?,
        }
        if let Some(url) = &self.public_url {
            ensure!(
                matches!(url.scheme(), "http" | "https") && url.fragment().is_none(),
                "[auth] `public_url` must be a URL such as \"https://mcp.example.com/mcp\", with no fragment"
            );
        }
        for token in &self.token {
            SecretSource::new(&token.from_env, &token.from_file)
                .map_err(|error| anyhow!("the token {:?}: {error}", token.name))?;
        }
        check_scopes(self.scopes.iter().chain(self.token.iter().flat_map(|token| &token.scopes)))?;
        self.check_unprefixed(&self.scopes)?;
        resolve_all(base, self.token.iter_mut().filter_map(|token| token.from_file.as_mut()));
        Ok(())
    }

    fn check_issuer(&self, issuer: &str) -> Result<()> {
        ensure!(self.public_url.is_some(), "[auth] `issuer` needs `public_url`, where clients reach /mcp");
        let issuer = Url::parse(issuer).map_err(|error| anyhow!("[auth] `issuer` is not a URL: {error}"))?;
        for url in [&issuer].into_iter().chain(&self.jwks_url) {
            Self::check_secure(url)?;
        }
        for (key, list) in [("audience", &self.audience), ("scope_claims", &self.scope_claims)] {
            ensure!(!list.as_ref().is_some_and(Vec::is_empty), "[auth] `{key}` is empty; leave it out for the default");
        }
        for (key, list) in [
            ("issuer_aliases", self.issuer_aliases.as_slice()),
            ("audience", self.audience.as_deref().unwrap_or_default()),
            ("clients_without_audience", &self.clients_without_audience),
            ("scope_claims", self.scope_claims.as_deref().unwrap_or_default()),
        ] {
            ensure!(!list.iter().any(String::is_empty), "[auth] `{key}` holds an empty text");
        }
        check_scopes(&self.scope_prefix).map_err(|error| anyhow!("[auth] `scope_prefix`: {error}"))
    }

    /// `audience` and `jwks_url` are let be, as release 1 served with those left over beside static tokens.
    fn check_no_key_needs_an_issuer(&self) -> Result<()> {
        for (key, is_set) in [
            ("issuer_aliases", !self.issuer_aliases.is_empty()),
            ("fixed_resource", self.fixed_resource),
            ("clients_without_audience", !self.clients_without_audience.is_empty()),
            ("scope_prefix", self.scope_prefix.is_some()),
            ("scope_claims", self.scope_claims.is_some()),
        ] {
            ensure!(!is_set, "[auth] `{key}` needs an `issuer`");
        }
        Ok(())
    }

    /// The prefix is taken off a token's scopes, so no token could have a scope that starts with it.
    pub(super) fn check_unprefixed<'a>(&self, scopes: impl IntoIterator<Item = &'a String>) -> Result<()> {
        let Some(prefix) = &self.scope_prefix else { return Ok(()) };
        for scope in scopes {
            ensure!(!scope.starts_with(prefix), "write the scope {scope:?} without the `scope_prefix` of [auth]");
        }
        Ok(())
    }

    /// Whoever can change what this URL returns can forge tokens or code.
    pub fn check_secure(url: &Url) -> Result<()> {
        let loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        ensure!(url.scheme() == "https" || url.scheme() == "http" && loopback, "{url} must use HTTPS");
        Ok(())
    }
}
