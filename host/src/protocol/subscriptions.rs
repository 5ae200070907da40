//! Change notices: `subscriptions/listen` in the modern era, and a session's own in the legacy one.

use super::jsonrpc::{self, Body};
use super::{Error, Link, Outlet, Request, tasks};
use crate::model::{ListKind, Notice};
use crate::settings::ToolSearch;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::time::Duration;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;

/// The bytes of URIs that one listener may name.
const SUBSCRIPTIONS_SIZE: usize = 64 << 10;
const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Interest {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    tools_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    prompts_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    resources_list_changed: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    resource_subscriptions: BTreeSet<String>,
    /// Never agreed to: clients poll their tasks.
    #[serde(skip_serializing)]
    task_ids: Vec<String>,
}

impl Interest {
    pub fn every_list() -> Self {
        Self { tools_list_changed: true, prompts_list_changed: true, resources_list_changed: true, ..Self::default() }
    }

    fn check_size(&self) -> Result<(), Error> {
        let size: usize = self.resource_subscriptions.iter().map(|uri| uri.len() + 32).sum();
        let too_many = || {
            Error::invalid_params(format!(
                "The URIs of one listener's subscriptions may take {SUBSCRIPTIONS_SIZE} bytes"
            ))
        };
        if size > SUBSCRIPTIONS_SIZE { Err(too_many()) } else { Ok(()) }
    }

    fn wants(&self, link: &Link, notice: &Notice) -> bool {
        match notice {
            Notice::List(ListKind::Tools) => self.tools_list_changed && link.view.search != ToolSearch::Only,
            Notice::List(ListKind::Prompts) => self.prompts_list_changed,
            Notice::List(ListKind::Resources) => self.resources_list_changed,
            Notice::Resource(uri) if self.resource_subscriptions.contains(uri) => {
                let target = link.host.catalog.load().resolve(uri).ok();
                target.is_none_or(|target| link.caller.has_scopes(&target.entry.plugin.guest.settings.scopes))
            }
            _ => false,
        }
    }
}

/// Sends the notices of interest, each once however often it came meanwhile, until the host stops.
pub async fn forward(
    link: &Link,
    mut notices: Receiver<Notice>,
    interest: &Mutex<Interest>,
    outlet: &dyn Outlet,
    send: impl Fn(&str, Value),
) {
    while let Some(first) = link.host.stopping.run_until_cancelled(notices.recv()).await {
        while outlet.is_congested() && !link.host.stopping.is_cancelled() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        let interest = interest.lock();
        let rest = std::iter::from_fn(|| {
            Some(notices.try_recv()).filter(|next| matches!(next, Ok(_) | Err(TryRecvError::Lagged(_))))
        });
        let mut due = Vec::new();
        for notice in [first.ok()].into_iter().chain(rest.map(Result::ok).take(2048)) {
            // A listener that fell behind may have missed anything.
            let everything = || {
                ListKind::ALL
                    .map(Notice::List)
                    .into_iter()
                    .chain(interest.resource_subscriptions.iter().cloned().map(Notice::Resource))
                    .collect()
            };
            for notice in notice.map_or_else(everything, |notice| vec![notice]) {
                if interest.wants(link, &notice) && !due.contains(&notice) {
                    due.push(notice);
                }
            }
        }
        for notice in due {
            match notice {
                Notice::List(kind) => send(&format!("notifications/{}/list_changed", kind.name()), json!({})),
                Notice::Resource(uri) => send("notifications/resources/updated", json!({ "uri": uri })),
                _ => {}
            }
        }
    }
}

pub async fn listen(request: &Request) -> Result<Body, Error> {
    #[derive(Deserialize)]
    struct Listen {
        notifications: Interest,
    }
    let (host, Listen { notifications: interest }) = (request.host(), request.param()?);
    interest.check_size()?;
    if !interest.task_ids.is_empty() && !request.client.has_tasks() {
        return Err(tasks::not_declared("`taskIds`"));
    }
    let outlet =
        request.outlet().ok_or_else(|| Error::invalid_request("To listen, a client must accept text/event-stream"))?;
    let _open = host
        .streams
        .try_acquire()
        .map_err(|_| Error::unavailable("Too many streams are open (`streams` under [server.http])"))?;
    let (notices, meta) = (host.notices.subscribe(), json!({ SUBSCRIPTION_ID: request.id }));
    let send = |method: &str, mut params: Value| {
        params["_meta"] = meta.clone();
        request.send(jsonrpc::notification(method, params));
    };
    send("notifications/subscriptions/acknowledged", json!({ "notifications": interest }));
    let interest = Mutex::new(interest);
    // A stream does not outlive the token that opened it.
    _ = tokio::time::timeout(
        request.link.caller.time_left(),
        forward(&request.link, notices, &interest, &*outlet, send),
    )
    .await;
    Ok(json!({ "_meta": meta }).into())
}

pub fn subscribe(request: &Request, wanted: bool) -> Result<Body, Error> {
    let uri = request.required("uri", &request.params.uri)?;
    let session =
        request.link.session.as_ref().ok_or_else(|| {
            Error::new(Error::METHOD_NOT_FOUND, "This server keeps no sessions, and so no subscriptions")
        })?;
    let mut interest = session.interest.lock();
    interest.resource_subscriptions.insert(uri.into());
    let fits = interest.check_size();
    if !wanted || fits.is_err() {
        interest.resource_subscriptions.remove(uri);
    }
    if wanted { fits.map(|()| Body::default()) } else { Ok(Body::default()) }
}
