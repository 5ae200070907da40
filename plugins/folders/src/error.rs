//! Why an operation on a file failed, in words that a model can act on.

use crate::ErrorCode;
use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Error(pub ErrorCode);

impl From<ErrorCode> for Error {
    fn from(code: ErrorCode) -> Self {
        Self(code)
    }
}

/// It follows a path and a colon.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            ErrorCode::NoEntry => "there is no such file or folder",
            ErrorCode::Access => "the system's permissions do not allow that",
            ErrorCode::NotPermitted | ErrorCode::ReadOnly => {
                "that is not allowed, as the folder is only for reading, or a link leads out of it"
            }
            ErrorCode::NotDirectory => "a part of that path is a file, where a folder is needed",
            ErrorCode::IsDirectory => "it is a folder",
            ErrorCode::Exist => "it exists already",
            ErrorCode::Loop => "its links lead in a circle",
            ErrorCode::NameTooLong => "its name is too long",
            ErrorCode::CrossDevice => "it is on another disk",
            ErrorCode::InsufficientSpace | ErrorCode::Quota => "the disk is full",
            ErrorCode::Invalid => "that is not possible with this path",
            other => return write!(f, "the system answers with the error `{}`", other.name()),
        })
    }
}
