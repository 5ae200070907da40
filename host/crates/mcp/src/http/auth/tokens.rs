//! The static tokens, which follow the settings and their own files while the host runs.

use super::refusal::Reason;
use anyhow::bail;
use parking_lot::Mutex;
use std::fmt;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbay_core::crypto::sha256;
use toolbay_core::model::Caller;
use toolbay_core::settings::{Applied, Settings, StaticToken};

const SHORTEST: usize = 16;
/// Files are read at each use, and also this often, to end the work of a token that is not sent again.
const REREAD_AFTER: Duration = Duration::from_secs(1);

/// Digests are kept and compared, so the time that a comparison takes says nothing about a token.
type Digest = [u8; 32];

pub struct Tokens {
    entries: Mutex<Vec<Entry>>,
    replaced: Notify,
}

struct Entry {
    settings: StaticToken,
    value: Option<Value>,
    problem: Option<Problem>,
}

/// Dropping a value ends the work of all who signed in with it.
struct Value {
    digest: Digest,
    revokes: DropGuard,
}

#[derive(PartialEq)]
enum Problem {
    NoVariable(String),
    /// The file stays unreadable until the operator acts.
    BadFile(String),
    /// The file may be readable again in a moment, and may not have changed.
    Unavailable(String),
    TooShort,
    Duplicate,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoVariable(name) => write!(f, "the environment variable {name} is missing or cannot be read"),
            Self::BadFile(cause) => write!(f, "its file is missing or cannot be read: {cause}"),
            Self::Unavailable(cause) => write!(f, "its file cannot be read at the moment: {cause}"),
            Self::TooShort => write!(f, "it needs at least {SHORTEST} characters"),
            Self::Duplicate => write!(f, "it has the same value as another"),
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound
            | ErrorKind::PermissionDenied
            | ErrorKind::IsADirectory
            | ErrorKind::NotADirectory
            | ErrorKind::InvalidFilename
            | ErrorKind::InvalidInput
            | ErrorKind::InvalidData => Self::BadFile(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl Entry {
    fn new(settings: &StaticToken) -> Self {
        Self { settings: settings.clone(), value: None, problem: None }
    }

    fn read(&self) -> Result<Digest, Problem> {
        let text = match &self.settings.from_file {
            Some(file) => std::fs::read_to_string(file)?,
            None => {
                let name = self.settings.from_env.as_deref().unwrap_or_default();
                std::env::var(name).map_err(|_| Problem::NoVariable(name.into()))?
            }
        };
        if text.trim().len() < SHORTEST {
            return Err(Problem::TooShort);
        }
        Ok(sha256(text.trim().as_bytes()))
    }

    fn holds(&self, digest: &Digest) -> bool {
        self.value.as_ref().is_some_and(|value| value.digest == *digest)
    }

    /// Whether a caller who signed in with this entry has lost nothing under the settings `new`.
    fn lives_on_as(&self, new: &StaticToken) -> bool {
        let old = &self.settings;
        old.name == new.name
            && old.from_env == new.from_env
            && old.from_file == new.from_file
            && old.scopes.iter().all(|scope| new.scopes.contains(scope))
    }

    fn caller(&self) -> Caller {
        Caller {
            id: format!("token:{}", self.settings.name).into(),
            scopes: Some(self.settings.scopes.clone()),
            // A static token cannot step up.
            is_listed_by_scopes: true,
            claims: None,
            expires: None,
            revoked: self.value.as_ref().map(|value| value.revokes.token().clone()),
        }
    }
}

/// Reads every token, and returns a sentence for each problem that is new.
fn reread(entries: &mut [Entry]) -> Vec<String> {
    let readings: Vec<_> = entries.iter().map(Entry::read).collect();
    // Old values go first, so that a value can move from one token to another.
    for (entry, reading) in entries.iter_mut().zip(&readings) {
        match reading {
            Ok(digest) if entry.holds(digest) => {}
            Err(Problem::Unavailable(_)) => {}
            _ => entry.value = None,
        }
    }
    let mut news = Vec::new();
    for (index, reading) in readings.into_iter().enumerate() {
        let problem = match reading {
            Ok(digest) if entries[index].holds(&digest) => None,
            Ok(digest) if entries.iter().any(|other| other.holds(&digest)) => Some(Problem::Duplicate),
            Ok(digest) => {
                entries[index].value = Some(Value { digest, revokes: CancellationToken::new().drop_guard() });
                None
            }
            Err(problem) => Some(problem),
        };
        let entry = &mut entries[index];
        if let Some(problem) = problem.as_ref().filter(|_| problem != entry.problem) {
            news.push(format!("the token {:?}: {problem}", entry.settings.name));
        }
        entry.problem = problem;
    }
    news
}

fn reread_and_log(entries: &mut [Entry]) {
    for problem in reread(entries) {
        tracing::error!("nobody can sign in with {problem}");
    }
}

impl Tokens {
    /// At the start every token must be usable. Later, one that is not leaves the others working.
    pub fn new(settings: &[StaticToken]) -> anyhow::Result<Self> {
        let mut entries: Vec<_> = settings.iter().map(Entry::new).collect();
        if let Some(problem) = reread(&mut entries).into_iter().next() {
            bail!(problem);
        }
        Ok(Self { entries: entries.into(), replaced: Notify::new() })
    }

    pub fn caller(&self, token: &str) -> Result<Caller, Reason> {
        let sent = sha256(token.as_bytes());
        let mut entries = self.entries.lock();
        if let Some(entry) = entries.iter().find(|entry| entry.holds(&sent) && entry.read() == Ok(sent)) {
            return Ok(entry.caller());
        }
        reread_and_log(&mut entries);
        if let Some(entry) = entries.iter().find(|entry| entry.holds(&sent) && entry.problem.is_none()) {
            return Ok(entry.caller());
        }
        if entries.iter().any(|entry| matches!(entry.problem, Some(Problem::Unavailable(_)))) {
            return Err(Reason::TokenFileUnavailable);
        }
        Err(Reason::Unknown)
    }

    /// The first token cancels `required`, which turns sign-in on, and nothing turns it off.
    pub fn follow_settings(self: &Arc<Self>, applied: &Applied, required: CancellationToken) {
        let tokens = Arc::downgrade(self);
        applied.follow(move |settings| {
            if !settings.auth.token.is_empty() {
                required.cancel();
            }
            if let Some(tokens) = tokens.upgrade() {
                tokens.replace(settings);
            }
        });
    }

    pub async fn follow_files(self: Arc<Self>) {
        loop {
            let has_files = self.entries.lock().iter().any(|entry| entry.settings.from_file.is_some());
            if has_files {
                tokio::time::sleep(REREAD_AFTER).await;
                reread_and_log(&mut self.entries.lock());
            } else {
                self.replaced.notified().await;
            }
        }
    }

    fn replace(&self, settings: &Settings) {
        let tokens = &settings.auth.token;
        let mut entries = self.entries.lock();
        if entries.iter().map(|entry| &entry.settings).eq(tokens) {
            return;
        }
        let mut old = std::mem::take(&mut *entries);
        for token in tokens {
            let kept = old.iter().position(|entry| entry.lives_on_as(token)).map(|index| old.remove(index));
            let entry = kept.unwrap_or_else(|| Entry::new(token));
            entries.push(Entry { settings: token.clone(), ..entry });
        }
        drop(old);
        self.replaced.notify_one();
        reread_and_log(&mut entries);
        if tokens.is_empty() && settings.auth.issuer.is_none() {
            tracing::warn!("no [[auth.token]] is left: sign-in stays on while this host runs, and admits nobody");
        } else {
            let names: Vec<_> = tokens.iter().map(|token| &token.name).collect();
            tracing::info!("the static tokens are now {names:?}");
        }
    }
}
