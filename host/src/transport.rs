//! How messages reach the protocol layer and go back.

pub mod http;
pub mod stdio;

use crate::protocol::jsonrpc::{self, Message, Rejected};
use crate::protocol::{Draft, Error, Link, Outlet, Revision, counted};
use bytes::Bytes;
use std::sync::Arc;

/// Starts a batch, which only one revision has. The future gives its reply, if it has one.
fn start_batch(
    link: &Link,
    outlet: Option<Arc<dyn Outlet>>,
    assumed: Option<Revision>,
    batch: Vec<Result<Message, Rejected>>,
) -> Result<impl Future<Output = Option<Bytes>> + use<>, Error> {
    let session = link.session.as_ref();
    if session.and_then(|session| session.handshake()).map(|(revision, _)| revision).or(assumed)
        != Some(Revision::March2025)
    {
        return Err(Error::invalid_request("Only MCP 2025-03-26 has batches"));
    }
    let mut replies = Vec::new();
    for message in batch {
        let request = match message {
            Ok(Message::Request { id, method, params }) => {
                Draft::read(id, method, params).and_then(|draft| match draft {
                    draft if draft.method == "initialize" || draft.is_modern() => {
                        Err(draft.reject(Error::invalid_request("This request cannot be part of a batch")))
                    }
                    draft => draft.legacy(link.clone(), outlet.clone(), assumed),
                })
            }
            Ok(other) => {
                session.into_iter().zip([other]).for_each(|(session, message)| session.take(link, message));
                continue;
            }
            Err(rejected) => Err(rejected),
        };
        let tracked = session.zip(request.as_ref().ok()).map(|(session, request)| session.track(request));
        replies.push(async move {
            let _tracked = tracked;
            match request {
                Ok(request) => Some(request.respond().await?.bytes),
                Err(rejected) => Some(rejected.encode()),
            }
        });
    }
    let host = link.host.clone();
    Ok(async move {
        let replies: Vec<_> = futures_util::future::join_all(replies).await.into_iter().flatten().collect();
        let joined = jsonrpc::batch(&replies)?;
        drop(replies);
        Some(counted(&host, joined).unwrap_or_else(|error| Rejected::from(error).encode()))
    })
}
