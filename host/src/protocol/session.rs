//! What lasts from one message to the next on a pipe or in a legacy HTTP session.

use super::jsonrpc::{self, Id, Message};
use super::subscriptions::{self, Interest};
use super::{Error, Link, Outlet, Request, Revision};
use crate::host::Host;
use crate::model::{Client, Level, Notice, object};
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Weak};
use tokio::sync::{broadcast, oneshot};
use tokio_util::sync::CancellationToken;

/// A session keeps these, so they are bounded apart from the message that brings them.
const HANDSHAKE_SIZE: usize = 32 << 10;
const HANDSHAKE_ELEMENTS: usize = 200;

pub struct Session {
    state: Mutex<State>,
    pub(super) interest: Arc<Mutex<Interest>>,
    /// Where change notices go.
    outlet: Arc<dyn Outlet>,
    pub ended: CancellationToken,
}

#[derive(Default)]
struct State {
    handshake: Option<(Revision, Arc<Client>)>,
    /// Collects notices from `initialize` on, to be sent once the handshake has ended.
    unheard: Option<broadcast::Receiver<Notice>>,
    level: Option<Level>,
    running: HashMap<String, Weak<Request>>,
    questions: HashMap<String, oneshot::Sender<Result<Value, String>>>,
    asked: u64,
}

/// Keeps a request cancellable.
pub struct Tracked(Arc<Request>);

impl Drop for Tracked {
    fn drop(&mut self) {
        if let Some(session) = &self.0.link.session {
            let (mut state, id) = (session.state.lock(), self.0.id.get());
            if state.running.get(id).is_some_and(|known| known.as_ptr() == Arc::as_ptr(&self.0)) {
                state.running.remove(id);
            }
        }
    }
}

impl Session {
    pub fn new(outlet: Arc<dyn Outlet>) -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::default(),
            interest: Arc::new(Interest::every_list().into()),
            outlet,
            ended: CancellationToken::new(),
        })
    }

    pub fn handshake(&self) -> Option<(Revision, Arc<Client>)> {
        self.state.lock().handshake.clone()
    }

    pub(super) fn shake_hands(
        session: Option<&Arc<Self>>,
        host: &Host,
        params: Option<&RawValue>,
    ) -> Result<(Revision, Arc<Client>), Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Initialize {
            protocol_version: String,
            #[serde(default)]
            capabilities: Value,
            client_info: Option<Box<RawValue>>,
        }
        let params = params.map(RawValue::get).filter(|params| {
            params.len() <= HANDSHAKE_SIZE
                && crate::model::json::measure(params.as_bytes()).elements <= HANDSHAKE_ELEMENTS
        });
        let params: Initialize = params.and_then(|params| serde_json::from_str(params).ok()).ok_or_else(|| {
            Error::invalid_params(format!(
                "initialize needs a `protocolVersion`, in params of up to {HANDSHAKE_SIZE} bytes and {HANDSHAKE_ELEMENTS} elements"
            ))
        })?;
        let revision = Revision::legacy(&params.protocol_version).unwrap_or(Revision::November2025);
        // What the revision lacks is off, whatever the client declares.
        let mut capabilities = object(params.capabilities);
        let mut remove = |group: &str, key: &str| {
            capabilities.get_mut(group).and_then(Value::as_object_mut).map(|group| group.remove(key))
        };
        remove("extensions", crate::model::TASKS_EXTENSION);
        if revision < Revision::November2025 {
            remove("elicitation", "url");
            remove("sampling", "tools");
        }
        if revision < Revision::June2025 {
            capabilities.remove("elicitation");
        }
        let handshake = (revision, Arc::new(Client { info: params.client_info, capabilities: capabilities.into() }));
        if let Some(mut state) = session.map(|session| session.state.lock())
            && state.handshake.replace(handshake.clone()).is_none()
        {
            state.unheard = Some(host.notices.subscribe());
        }
        Ok(handshake)
    }

    pub(super) fn level(&self) -> Level {
        self.state.lock().level.unwrap_or(Level::Info)
    }

    pub(super) fn set_level(&self, level: Level) {
        self.state.lock().level = Some(level);
    }

    pub fn track(&self, request: &Arc<Request>) -> Tracked {
        self.state.lock().running.insert(request.id.get().into(), Arc::downgrade(request));
        Tracked(request.clone())
    }

    pub fn is_busy(&self) -> bool {
        !self.state.lock().running.is_empty()
    }

    /// Takes a notification or a response. One that means nothing here is ignored.
    pub fn take(&self, link: &Link, message: Message) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Cancelled {
            request_id: Id,
        }
        let mut state = self.state.lock();
        match message {
            Message::Response { id, outcome } => _ = state.questions.remove(id.get()).map(|asker| asker.send(outcome)),
            Message::Notification { method, params: Some(params) } if method == "notifications/cancelled" => {
                let cancelled = serde_json::from_str::<Cancelled>(params.get()).ok();
                let request = cancelled.and_then(|cancelled| state.running.get(cancelled.request_id.get())?.upgrade());
                drop(state);
                request.iter().for_each(|request| request.cancel());
            }
            Message::Notification { method, .. } if method == "notifications/initialized" => {
                let Some(notices) = state.unheard.take() else { return };
                let (link, interest, outlet) =
                    (Link { session: None, buffer: None, ..link.clone() }, self.interest.clone(), self.outlet.clone());
                tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
                    subscriptions::forward(&link, notices, &interest, &*outlet, |method, params| {
                        outlet.send(jsonrpc::notification(method, params))
                    })
                    .await;
                }));
            }
            _ => {}
        }
    }

    /// Cancels all that is running.
    pub fn end(&self) {
        self.ended.cancel();
        let running: Vec<_> = self.state.lock().running.values().filter_map(Weak::upgrade).collect();
        running.iter().for_each(|request| request.cancel());
    }

    /// Puts requests, each a `method` with its `params`, to the client all at once.
    pub(super) async fn ask(&self, request: &Request, questions: Vec<Value>) -> Result<Vec<Value>, String> {
        let answers = questions.into_iter().map(async |mut question| {
            let (sender, answer) = oneshot::channel();
            let id = {
                let mut state = self.state.lock();
                state.questions.retain(|_, asker| !asker.is_closed());
                state.asked += 1;
                let id = state.asked;
                state.questions.insert(id.to_string(), sender);
                id
            };
            (question["jsonrpc"], question["id"]) = (json!("2.0"), json!(id));
            if !request.send(jsonrpc::encode(&question)) {
                return Err("the client accepts no stream to ask on".into());
            }
            let answer =
                self.ended.run_until_cancelled(answer).await.and_then(Result::ok).ok_or("the client has gone")?;
            answer.map_err(|why| format!("the client answered with an error: {}", crate::text::visible(&why)))
        });
        try_join_all(answers).await
    }
}
