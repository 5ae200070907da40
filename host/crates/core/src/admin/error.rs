//! Why a change was not made.

use super::Choice;
use crate::catalog::Stray;
use crate::crypto::Digest;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// The operator can put this right, in a way that depends on how they asked.
    Refused(Refusal),
    Failed(anyhow::Error),
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    NoFile(PathBuf),
    /// The name has no file, no settings and no state.
    NoPlugin {
        folder: PathBuf,
    },
    /// The pin names a version that has yet to be installed, and the file is not a later one.
    PinNotInstalled {
        pin: Digest,
    },
    StrayGuards(Vec<StrayGuard>),
    MissingOption(String),
    /// A choice names something that the plugin does not ask for. `known` is what it could name.
    UnknownName {
        choice: Choice,
        name: String,
        known: Vec<String>,
    },
    /// One secret would go to several headers or origins. `exact` has a name for each alone.
    AmbiguousSecret {
        choice: Choice,
        name: String,
        exact: Vec<String>,
    },
    /// An earlier plugin of this name left state, and nobody has said what becomes of it.
    UndecidedState,
}

/// A name in `hide`, `tool_scopes` or `approve` that the plugin does not offer, and that so guards nothing.
#[derive(Debug, PartialEq)]
pub struct StrayGuard {
    pub stray: Stray,
    pub nearest: Option<String>,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}
