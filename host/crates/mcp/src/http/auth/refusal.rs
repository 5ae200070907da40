//! Why a sign-in failed, as the client and the operator are told.

use toolbay_core::history::History;
use toolbay_core::text::{shortened, visible};
use toolbay_core::throttle::Throttle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    NoToken,
    Unknown,
    Signature,
    Expired,
    NotYetValid,
    Issuer,
    Audience,
    MissingClaim,
    Subject,
    MissingScope,
    KeysUnavailable,
    TokenFileUnavailable,
}

pub struct Refusal {
    pub reason: Reason,
    /// This is for the operator alone. It may hold claims whose signature is good, and nothing else of a token.
    detail: Option<String>,
}

impl Reason {
    pub fn description(self) -> &'static str {
        match self {
            Self::NoToken => "This server needs a bearer token",
            Self::Unknown => "The token is not one that this server knows",
            Self::Signature => "The token is not signed by the issuer",
            Self::Expired => "The token has expired",
            Self::NotYetValid => "The token is not valid yet",
            Self::Issuer => "The token is from another issuer",
            Self::Audience => "The token is for another audience",
            Self::MissingClaim => "The token lacks one of iss, aud, exp and sub",
            Self::Subject => "The token has no usable subject",
            Self::MissingScope => "The token lacks a scope",
            Self::KeysUnavailable => "The issuer's keys cannot be fetched",
            Self::TokenFileUnavailable => "The file of a token cannot be read at the moment",
        }
    }

    pub fn with(self, detail: impl Into<String>) -> Refusal {
        Refusal { reason: self, detail: Some(detail.into()) }
    }
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, detail: None }
    }
}

impl Refusal {
    pub fn record(&self, history: &History) {
        if self.reason != Reason::NoToken {
            history.add_failed_sign_in(self.reason.description(), self.detail.as_deref());
        }
    }

    pub fn log(&self, throttle: &Throttle) {
        let description = self.reason.description();
        let Some(skipped) = throttle.admit(description) else { return };
        match &self.detail {
            // Every OAuth client starts with such a request, so it is no cause for a warning.
            _ if self.reason == Reason::NoToken => tracing::info!("a request has no bearer token{skipped}"),
            None => tracing::warn!("a sign-in failed: {description}{skipped}"),
            Some(detail) => {
                tracing::warn!("a sign-in failed: {description}: {}{skipped}", visible(&shortened(detail, 600)));
            }
        }
    }
}
