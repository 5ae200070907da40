//! Verifying the issuer's tokens, which are JWTs.

use super::jwks::Keys;
use super::refusal::{Reason, Refusal};
use super::resource::Resource;
use http::Uri;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Validation};
use serde_json::Value;
use std::time::{Duration, SystemTime};
use tokio_util::sync::CancellationToken;
use toolbay_core::model::Caller;
use toolbay_core::settings::{AuthSettings, Settings};

/// By how many seconds the issuer's clock may differ from ours.
const LEEWAY: u64 = 30;

pub struct Issuer {
    pub resource: Resource,
    name: String,
    audiences: Vec<String>,
    /// Whether `public_url` is an audience, and with it the other URLs of this server.
    accepts_own_urls: bool,
    scope_claims: Vec<String>,
    settings: AuthSettings,
    keys: Keys,
}

/// Issuers differ on whether a claim is one text or a list of them.
fn texts(claim: &Value) -> impl Iterator<Item = &str> {
    claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice).iter().filter_map(Value::as_str)
}

impl Issuer {
    /// Returns `None` if the settings name no issuer. Its keys are kept current until `stop`.
    pub fn start(settings: &Settings, stop: &CancellationToken) -> anyhow::Result<Option<Self>> {
        let auth = &settings.auth;
        let (Some(name), Some(public_url)) = (&auth.issuer, &auth.public_url) else { return Ok(None) };
        let audiences = auth.audience.clone().unwrap_or_else(|| vec![public_url.to_string()]);
        Ok(Some(Self {
            resource: Resource::new(public_url.clone(), auth.fixed_resource),
            name: name.clone(),
            accepts_own_urls: audiences.iter().any(|audience| audience.parse().as_ref() == Ok(public_url)),
            audiences,
            scope_claims: auth.scope_claims.clone().unwrap_or_else(|| vec!["scope".into(), "scp".into()]),
            settings: auth.clone(),
            keys: Keys::start(name, auth.jwks_url.clone(), &settings.server, stop)?,
        }))
    }

    /// `uri` is what the token was sent to.
    pub async fn caller(&self, token: &str, uri: &Uri) -> Result<Caller, Refusal> {
        let claims = self.verified_claims(token).await?;
        self.check_issuer(&claims)?;
        self.check_audience(&claims, uri)?;
        let is_usable = |subject: &&str| (1..=255).contains(&subject.len()) && !subject.contains(char::is_control);
        let subject = claims["sub"].as_str().filter(is_usable).ok_or(Reason::Subject)?;
        let expiry = (claims["exp"].as_f64().unwrap_or(0.0) as u64).saturating_add(LEEWAY);
        Ok(Caller {
            // What a caller has stored belongs to this id, so an alias of the issuer does not change it.
            id: format!("{}#{subject}", self.name).into(),
            scopes: Some(self.scopes(&claims)),
            is_listed_by_scopes: self.settings.list_by_scopes,
            claims: Some(claims.to_string()),
            expires: SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(expiry)),
            revoked: None,
        })
    }

    /// Checks the signature and the times.
    async fn verified_claims(&self, token: &str) -> Result<Value, Refusal> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| Reason::Unknown.with("it is neither a static token nor a signed JWT"))?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(Reason::Signature.with("it is signed with a shared secret, and not with a published key"));
        }
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["iss", "exp", "sub"]);
        validation.leeway = LEEWAY;
        validation.validate_nbf = true;
        validation.validate_aud = false;
        for key in self.keys.with_id(header.kid.as_deref()).await.ok_or(Reason::KeysUnavailable)? {
            return match jsonwebtoken::decode(token, &key, &validation).map_err(|error| error.into_kind()) {
                Ok(token) => Ok(token.claims),
                Err(ErrorKind::ExpiredSignature) => Err(Reason::Expired.into()),
                Err(ErrorKind::ImmatureSignature) => Err(Reason::NotYetValid.into()),
                Err(ErrorKind::MissingRequiredClaim(name)) => {
                    Err(Reason::MissingClaim.with(format!("it has no {name}")))
                }
                Err(_) => continue,
            };
        }
        Err(Reason::Signature.into())
    }

    fn check_issuer(&self, claims: &Value) -> Result<(), Refusal> {
        let is_ours = |name: &str| name == self.name || self.settings.issuer_aliases.iter().any(|alias| alias == name);
        if texts(&claims["iss"]).any(is_ours) {
            return Ok(());
        }
        Err(Reason::Issuer.with(format!("its iss is {}, which is not `issuer` or in `issuer_aliases`", claims["iss"])))
    }

    fn check_audience(&self, claims: &Value, uri: &Uri) -> Result<(), Refusal> {
        let Some(audience) = claims.get("aud") else {
            let client = &claims["client_id"];
            if self.settings.clients_without_audience.iter().any(|listed| client == listed) {
                return Ok(());
            }
            let detail = format!("it has no aud, and its client_id {client} is not in `clients_without_audience`");
            return Err(Reason::MissingClaim.with(detail));
        };
        let is_ours = |name: &str| {
            self.audiences.iter().any(|listed| listed == name)
                || self.accepts_own_urls && self.resource.is_audience(name, uri)
        };
        if texts(audience).any(is_ours) {
            return Ok(());
        }
        Err(Reason::Audience.with(format!("its aud is {audience}, and `audience` is {:?}", self.audiences)))
    }

    /// Cognito repeats `scope_prefix` in its tokens and Entra does not, so it is taken off where it is found.
    fn scopes(&self, claims: &Value) -> Vec<String> {
        let prefix = self.settings.scope_prefix.as_deref().unwrap_or_default();
        let claim = |name: &String| if name.starts_with('/') { claims.pointer(name) } else { claims.get(name) };
        let scopes = self.scope_claims.iter().filter_map(claim).flat_map(texts).flat_map(str::split_whitespace);
        scopes.map(|scope| scope.strip_prefix(prefix).unwrap_or(scope).into()).collect()
    }
}
