//! How a function ends without its value.

use crate::bindings::toolbay::plugin::types::{ErrorKind, Failure};
use std::fmt;

/// The result of anything in a plugin that can fail or must wait for the client.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, or a pause to ask the client. Pass it up with `?`.
///
/// Any standard error converts into it. From a tool, the model reads its message.
#[derive(Debug)]
pub struct Error(pub(crate) Cause);

#[derive(Debug)]
pub(crate) enum Cause {
    Failed(ErrorKind, String),
    Protocol(String),
    Waiting,
    AsTask,
}

impl Error {
    /// A failure with this message.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Cause::Failed(ErrorKind::Internal, message.to_string()))
    }

    /// There is no such resource.
    pub fn not_found(message: impl fmt::Display) -> Self {
        Self(Cause::Failed(ErrorKind::NotFound, message.to_string()))
    }

    /// The arguments are wrong.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self(Cause::Failed(ErrorKind::InvalidParams, message.to_string()))
    }

    /// A protocol error even from a tool: the client sees it and the model usually does not.
    pub fn protocol(message: impl fmt::Display) -> Self {
        Self(Cause::Protocol(message.to_string()))
    }

    pub(crate) fn into_failure(self) -> Failure {
        let kind = match self.0 {
            Cause::Failed(kind, _) => kind,
            _ => ErrorKind::Internal,
        };
        Failure { kind, message: self.to_string(), data: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.0 {
            Cause::Failed(_, message) | Cause::Protocol(message) => message,
            Cause::Waiting => "only tools, resources and prompts can ask the client",
            Cause::AsTask => "only a tool can continue as a task",
        })
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}
