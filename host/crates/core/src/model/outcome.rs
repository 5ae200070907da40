//! Why a call did not end with its output, and what it was denied on the way. `wording` makes sentences
//! of these.

use super::{Access, Feature};
use serde_json::Value;
use std::mem::discriminant;
use std::time::Duration;

/// How a run, or an attempt at one, ended. These are the words of the history, the audit log and the metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ok,
    /// The plugin's own error.
    Error,
    Fault,
    Refused,
    Asked,
    Task,
    Cancelled,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::Fault => "fault",
            Self::Refused => "refused",
            Self::Asked => "asked",
            Self::Task => "task",
            Self::Cancelled => "cancelled",
        }
    }
}

#[derive(Clone, Debug)]
pub enum Failure {
    Refused(Refusal),
    Fault(Fault),
    /// The plugin chose to fail with a protocol error.
    Plugin(PluginError),
}

#[derive(Clone, Debug)]
pub struct PluginError {
    pub kind: ErrorKind,
    pub message: String,
    pub data: Option<Box<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    InvalidParams,
    NotFound,
    Internal,
}

/// Why the host would not let a call run, or run on.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// The caller lacks at least one of these.
    Scopes(Vec<String>),
    /// This required option has no value.
    Unconfigured(String),
    /// The caller may try again after so long.
    Rate(Duration),
    /// A parameter of the request cannot be read. The text is a whole sentence.
    Malformed(String),
    InvalidArguments(String),
    /// An HTTP header does not repeat the argument at this JSON pointer.
    HeaderMismatch {
        header: String,
        pointer: String,
    },
    ExpiredState,
    ForeignState,
    NeedsTasks,
    TooManyTasks,
    TaskStoreFull,
    /// The plugin was removed or disabled, or lost a grant, after the call began.
    Revoked,
    /// What was called has been hidden since the call began.
    Hidden,
    /// A server now describes what was called in other words than those that are pinned.
    Reworded,
    /// The caller's token was withdrawn after the call began.
    SignedOut,
    /// The caller needs a token of their own for this origin. The text says why they got none.
    NotSignedIn(String, &'static str),
    Unapproved(Unapproved),
}

/// Why a call that needs a person's approval has not run.
#[derive(Clone, Debug, PartialEq)]
pub enum Unapproved {
    /// Nobody has decided yet, and the request with this id stays open.
    StillWaiting(String),
    Denied,
    /// The caller has as many waiting as they may.
    TooMany,
    TooLarge,
    /// The settings have come to demand an approval since the call began.
    NewlyNeeded,
}

impl From<Unapproved> for Failure {
    fn from(why: Unapproved) -> Self {
        Self::Refused(Refusal::Unapproved(why))
    }
}

/// Why the host ended a run, or could not begin or continue one.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Exceeded(Limit),
    Busy {
        why: Busy,
        lane: Lane,
        concurrency: usize,
    },
    Crashed {
        cause: Option<String>,
        last_words: String,
    },
    /// The plugin cannot run, for a reason that is not the call's.
    Unavailable(String),
    /// A server is not started again until `wait` is over, as it has been failing.
    Resting {
        wait: Duration,
        after: Box<Fault>,
    },
    /// A remote server or an API gave no answer.
    Remote(RemoteFailure),
    /// Part of the host, such as its store, is out of order. The text is a whole sentence.
    Host(&'static str),
    InvalidResult(String),
    BreaksOutputSchema(String),
    /// The result holds the app at this URI.
    UngrantedApp(String),
    UngrantedQuestion,
    /// The call needed another round, and could not have one.
    Unfinished(Unfinished),
    /// The call ran, and its caller has left so much unread that there was no room for the reply.
    ReplyDropped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RemoteFailure {
    /// The request did not get there, for this reason.
    Unsent(&'static str),
    /// The server has forgotten the session, and so did not run the request.
    SessionEnded,
    /// It answered with this status, and with nothing that MCP has.
    Status(u16),
    /// The connection ended after the request may have got there.
    Lost,
}

impl From<RemoteFailure> for Fault {
    fn from(failure: RemoteFailure) -> Self {
        Self::Remote(failure)
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

/// A backend may carry a fault through its runtime's own errors.
impl std::error::Error for Fault {}

/// Calls and tasks have separate slots and separate times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Call,
    Task,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time(Lane),
    Memory,
    TotalMemory,
    HostMemory,
    ResultSize,
    Handles,
    Processes,
    Descriptors,
    AddressSpace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Busy {
    QueueIsFull,
    WaitedTooLong,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Unfinished {
    /// It kept asking to be run again, with no question, for longer than one run may take.
    OutOfTime(Lane),
    TooManyRounds(usize),
    AlreadyATask,
    NotATool,
    /// Another plugin has made the call, and would have to run again for the client to answer.
    QuestionWithinCall,
    /// Another plugin has made the call, of a tool that runs only as a task.
    TaskWithinCall,
    InvalidQuestion(String),
    /// The client has not declared these capabilities.
    Unsupported {
        capabilities: Box<Value>,
        needs_session: bool,
    },
    StateTooLarge,
    NoRoomToWait,
    TooManyStreams,
    Stopping,
    Unanswered,
    NoStream,
    ClientGone,
    /// The process that was waiting for this answer no longer is.
    Lost,
    ClientError(String),
    /// The task's questions or answers could not be stored. The text is a whole sentence.
    NotStored(String),
}

/// Something that a plugin tried and the host did not allow. The call goes on.
#[derive(Clone, Debug, PartialEq)]
pub enum Denial {
    Origin(String),
    /// The origin is granted, but not this method or path. The URL has no query.
    Request {
        method: String,
        url: String,
    },
    /// A process looked up a name that it is granted nothing of.
    Name(String),
    /// A component looked up a name that is in no entry of `tcp`.
    TcpName(String),
    /// The plugin tried this host and port.
    Tcp(String),
    /// It tried the operator's console, which no grant opens.
    Console,
    Listen,
    Udp,
    PrivateAddress(String),
    Method(String),
    HttpRequests,
    HttpSize,
    Descriptors,
    UnreadSecret {
        origin: String,
        why: String,
    },
    UnfitSecret(String),
    /// The origin answered 401 or 403, and the secret that the plugin asks for there is not granted.
    MissingSecret(String),
    Proxy {
        origin: String,
        why: ProxyFailure,
    },
    /// There is no OAuth token that the origin takes.
    SignIn {
        origin: String,
        is_callers_own: bool,
        need: SignInNeed,
    },
    Read(String),
    Write(String),
    TmpSize,
    /// SQLite found its lock taken, in the form of this folder.
    LockFolder(String),
    /// SQLite could not use this file's write-ahead log.
    WalDatabase(String),
    /// The plugin's error says that it tried to write to a database that it can only read.
    ReadOnlyDatabase,
    StoreSize,
    Feature(Feature),
    /// The plugin tried to call or find tools, and has no `calls` at all.
    Calls,
    /// It tried the tool that this rule of `calls` would name.
    Call(String),
    CallDepth,
    /// A call of this plugin has used up its `inner_calls`, which are so many.
    InnerCalls {
        plugin: String,
        most: usize,
    },
    /// The plugin's error names something that it asks for and has not been granted.
    Ungranted(Access),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SignInNeed {
    NoToken,
    Rejected,
    /// The origin wants these too.
    Scopes(String),
    /// It wants these, and the sign-in asked for them, so another would end alike.
    ScopesWithheld(String),

    /// A token could not be read or renewed, and the log says why.
    Failed,
}

impl Denial {
    pub fn sign_in(origin: String, is_callers_own: bool, need: SignInNeed) -> Self {
        Self::SignIn { origin, is_callers_own, need }
    }

    /// The grant that would have allowed it, where the denial says enough.
    pub fn remedy(&self) -> Option<Access> {
        match self {
            Self::Origin(origin) => Some(Access::Net(origin.clone())),
            // In a rule, a `*` would allow more than was asked.
            Self::Request { method, url } => Some(Access::Net(format!("{method} {}", url.replace('*', "%2A")))),
            Self::Name(name) => Some(Access::Net(format!("https://{name}"))),
            Self::Tcp(endpoint) => Some(Access::Tcp(endpoint.clone())),
            Self::Call(rule) => Some(Access::Calls(rule.clone())),
            Self::Feature(feature) => Some(Access::Allow(*feature)),
            _ => None,
        }
    }
}

/// Why the operator's proxy did not pass a request on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProxyFailure {
    WantsPassword,
    RefusesTunnel,
    Unreachable,
}

/// The denials of one run: each once, and only the first few.
#[derive(Debug, Default)]
pub struct Denials(parking_lot::Mutex<Vec<Denial>>);

impl Denials {
    const MOST: usize = 8;

    /// Each kind has its own room, so that those which are later removed have crowded no other out.
    pub fn add(&self, denial: Denial) {
        let mut denials = self.0.lock();
        let of_its_kind = denials.iter().filter(|noted| discriminant(*noted) == discriminant(&denial));
        if of_its_kind.count() < Self::MOST && !denials.contains(&denial) {
            denials.push(denial);
        }
    }

    pub fn remove(&self, denial: &Denial) {
        self.0.lock().retain(|noted| noted != denial);
    }

    pub fn take(&self) -> Vec<Denial> {
        let mut denials = std::mem::take(&mut *self.0.lock());
        denials.truncate(Self::MOST);
        denials
    }
}

impl From<Limit> for Fault {
    fn from(limit: Limit) -> Self {
        Self::Exceeded(limit)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Unfinished> for Failure {
    fn from(why: Unfinished) -> Self {
        Self::Fault(Fault::Unfinished(why))
    }
}

#[cfg(test)]
mod tests {
    use super::{Denial, Denials};

    #[test]
    fn denials_that_are_removed_have_hidden_no_other() {
        let denials = Denials::default();
        let many: Vec<_> = (0..20).map(|number| Denial::WalDatabase(number.to_string())).collect();
        many.iter().cloned().for_each(|denial| denials.add(denial));
        denials.add(Denial::Listen);
        many.iter().for_each(|denial| denials.remove(denial));
        assert_eq!(denials.take(), [Denial::Listen]);

        denials.add(Denial::Listen);
        many.into_iter().for_each(|denial| denials.add(denial));
        assert_eq!(denials.take().len(), Denials::MOST);
    }
}
