//! How the end of a call is told to a client, where it has no output.

use super::jsonrpc::Body;
use super::{Error, Request};
use serde_json::json;
use toolbay_core::calls::{Finished, Reply};
use toolbay_core::catalog::Entry;
use toolbay_core::config::PluginConfig;
use toolbay_core::limits::Charge;
use toolbay_core::model::{Denial, ErrorKind, Failure, Fault, Lane, Object, Output, Refusal, Unfinished};
use toolbay_core::wording;

/// Whether a tool's failure goes in an error result, where the model can read it and react. The rest
/// are for the client program, and are protocol errors.
pub fn is_for_model(request: &Request, failure: &Failure, lane: Lane) -> bool {
    match failure {
        Failure::Plugin(_) | Failure::Fault(Fault::Host(_) | Fault::ReplyDropped) => false,
        // The legacy era has no error for a missing capability, and a task's client cannot send it again.
        Failure::Refused(Refusal::NeedsTasks) => !request.revision.is_modern(),
        Failure::Fault(Fault::Unfinished(Unfinished::Unsupported { .. })) => {
            !request.revision.is_modern() || lane == Lane::Task
        }
        Failure::Refused(
            Refusal::Scopes(_)
            | Refusal::Malformed(_)
            | Refusal::HeaderMismatch { .. }
            | Refusal::ExpiredState
            | Refusal::ForeignState
            | Refusal::TaskStoreFull,
        ) => false,
        Failure::Refused(_) | Failure::Fault(_) => true,
    }
}

/// `subject` is the name or URI that the client used.
pub fn error(request: &Request, plugin: &PluginConfig, subject: &str, failure: Failure, denials: &[Denial]) -> Error {
    let mut message = wording::failure(plugin, subject, &failure);
    for denial in denials {
        message = format!("{message}\n{}", wording::denial(plugin, denial));
    }
    match failure {
        Failure::Plugin(error) => match error.kind {
            ErrorKind::NotFound if request.method == "resources/read" => {
                Error::not_found(request.revision, subject, message)
            }
            ErrorKind::Internal => Error { data: error.data, ..Error::internal(message) },
            _ => Error { data: error.data, ..Error::invalid_params(message) },
        },
        Failure::Refused(refusal) => match refusal {
            Refusal::Scopes(scopes) => Error::missing_scopes(&scopes),
            Refusal::HeaderMismatch { .. } => Error::new(Error::HEADER_MISMATCH, message),
            Refusal::NeedsTasks => Error::needs_tasks(subject),
            Refusal::Malformed(_) | Refusal::InvalidArguments(_) | Refusal::ExpiredState | Refusal::ForeignState => {
                Error::invalid_params(message)
            }
            Refusal::Unconfigured(_) | Refusal::Rate(_) | Refusal::TooManyTasks | Refusal::TaskStoreFull => {
                Error::unavailable(message)
            }
            Refusal::Revoked
            | Refusal::Hidden
            | Refusal::Reworded
            | Refusal::SignedOut
            | Refusal::NotSignedIn(..)
            | Refusal::Unapproved(_) => Error::internal(message),
        },
        Failure::Fault(Fault::Unfinished(Unfinished::Unsupported { capabilities, .. }))
            if request.revision.is_modern() =>
        {
            Error::missing_capability(message, *capabilities)
        }
        Failure::Fault(Fault::ReplyDropped) => Error::unavailable(message),
        Failure::Fault(_) => Error::internal(message),
    }
}

pub fn input_required(questions: Object, state: String) -> Body {
    let mut body = Body::from(json!({ "resultType": "input_required", "requestState": state }));
    if !questions.is_empty() {
        body.members.insert("inputRequests".into(), questions.into());
    }
    body
}

/// The reply to a request for anything but a tool. `write` turns its output into members.
pub fn body(
    request: &Request,
    subject: &str,
    Finished { entry, result, denials, turn: _turn }: Finished,
    write: impl FnOnce(&Entry, Output) -> Result<Object, Error>,
) -> Result<Body, Error> {
    let with_room = |members: Object, room: Option<Charge>| Body { room, ..members.into() };
    match result.map_err(|failure| error(request, &entry.plugin.config, subject, failure, &denials))? {
        Reply::Output(output, room) => Ok(with_room(write(&entry, output)?, room)),
        Reply::InputRequired { questions, state } => Ok(input_required(questions, state)),
        Reply::Task(_) => Err(Error::internal("Only a tool can become a task")),
    }
}
