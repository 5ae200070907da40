//! One run of a plugin: who asks for it, what goes in, and what comes out.

use super::{Changes, Definition, Failure, Fault, Feature, Object, PromptResult, ReadResult, Suggestions, ToolResult};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};
use tokio_util::sync::CancellationToken;

/// Tells one call from every other, on this host and on any that shares its store or audit log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(u64);

impl CallId {
    pub fn next() -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        Self(CALLS.fetch_add(1, Relaxed))
    }
}

impl std::fmt::Display for CallId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        static PROCESS: LazyLock<String> = LazyLock::new(|| hex::encode(crate::crypto::random::<8>()));
        write!(f, "{}-{}", *PROCESS, self.0)
    }
}

/// Who is calling. A connection, a session or a client's own description never says.
#[derive(Debug)]
pub struct Caller {
    pub id: Arc<str>,
    /// `None` where nobody signs in, and so no scope applies.
    pub scopes: Option<Vec<String>>,
    /// Whether lists leave out what those scopes do not allow. Otherwise a client can find it, and step up.
    pub is_listed_by_scopes: bool,
    pub claims: Option<String>,
    pub expires: Option<SystemTime>,
    /// Cancelled when the operator withdraws the token, which ends the streams and the work begun with it.
    pub revoked: Option<CancellationToken>,
}

impl Caller {
    pub fn local() -> Arc<Self> {
        static LOCAL: LazyLock<Arc<Caller>> = LazyLock::new(|| {
            Arc::new(Caller {
                id: "local".into(),
                scopes: None,
                is_listed_by_scopes: false,
                claims: None,
                expires: None,
                revoked: None,
            })
        });
        LOCAL.clone()
    }

    pub fn is_signed_in(&self) -> bool {
        self.scopes.is_some()
    }

    /// Whether it is whoever started this process, and not someone who came over HTTP.
    pub fn is_operator(&self) -> bool {
        !self.is_signed_in() && self.revoked.is_none()
    }

    pub fn is_revoked(&self) -> bool {
        self.revoked.as_ref().is_some_and(CancellationToken::is_cancelled)
    }

    /// Returns when the operator withdraws the caller's token, which may be never.
    pub async fn revocation(&self) {
        match &self.revoked {
            Some(revoked) => revoked.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// Returns when the caller's token expires or is withdrawn.
    pub async fn signed_out(&self) {
        _ = tokio::time::timeout(self.time_left(), self.revocation()).await;
    }

    /// Until the caller's token expires.
    fn time_left(&self) -> Duration {
        self.expires.map_or(Duration::MAX, |end| end.duration_since(SystemTime::now()).unwrap_or_default())
    }

    /// Whether something that needs these scopes is listed to the caller.
    pub fn sees<'a>(&self, needed: impl IntoIterator<Item = &'a String>) -> bool {
        !self.is_listed_by_scopes || self.has_scopes(needed)
    }

    pub fn has_scopes<'a>(&self, needed: impl IntoIterator<Item = &'a String>) -> bool {
        self.scopes.as_ref().is_none_or(|held| needed.into_iter().all(|scope| held.contains(scope)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Form,
    Url,
    Sampling,
    Roots,
}

impl InputKind {
    /// What the operator must allow.
    pub fn feature(self) -> Option<Feature> {
        match self {
            Self::Form => None,
            Self::Url => Some(Feature::UrlElicitation),
            Self::Sampling => Some(Feature::Sampling),
            Self::Roots => Some(Feature::Roots),
        }
    }

    /// What the client must declare.
    pub fn capability(self) -> Value {
        match self {
            Self::Form => json!({ "elicitation": { "form": {} } }),
            Self::Url => json!({ "elicitation": { "url": {} } }),
            Self::Sampling => json!({ "sampling": {} }),
            Self::Roots => json!({ "roots": {} }),
        }
    }
}

#[derive(Debug)]
pub struct InputRequest {
    pub key: String,
    pub kind: InputKind,
    pub params: Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

/// Names are the author's own. Arguments and variables are JSON text.
#[derive(Debug)]
pub enum Operation {
    Call { name: String, arguments: String },
    Read { uri: String, template: Option<String>, variables: String },
    Enumerate { template: String },
    Prompt { name: String, arguments: String },
    Complete { of_prompt: bool, target: String, argument: String, typed: String, others: String },
    Changes,
}

impl Operation {
    /// The author's name, URI or template for what is called.
    pub fn subject(&self) -> &str {
        self.parts().1
    }

    /// Its kind, what it is about, and its arguments.
    pub fn parts(&self) -> (&'static str, &str, &str) {
        match self {
            Self::Call { name, arguments } => ("tool", name, arguments),
            Self::Read { uri, template, variables } => ("resource", template.as_ref().unwrap_or(uri), variables),
            Self::Enumerate { template } => ("listing", template, "{}"),
            Self::Prompt { name, arguments } => ("prompt", name, arguments),
            Self::Complete { target, others, .. } => ("completion", target, others),
            Self::Changes => ("definitions", "", "{}"),
        }
    }
}

#[derive(Debug)]
pub enum Output {
    Tool(ToolResult),
    Read(ReadResult),
    Resources(Vec<Definition>),
    Prompt(PromptResult),
    Suggestions(Suggestions),
    Changes(Changes),
}

/// How a run ends without its output.
#[derive(Debug)]
pub enum Stop {
    Ask { requests: Vec<InputRequest>, state: Option<String> },
    AsTask { state: Option<String> },
    Failed(Failure),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Failed(Failure::Fault(fault))
    }
}

/// What earlier rounds of a request left for the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Carried {
    pub answers: Object,
    pub state: Option<String>,
    #[serde(default)]
    pub in_task: bool,
}
