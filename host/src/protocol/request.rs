//! One request: its era, its parameters, and the way back to its client.

use super::jsonrpc::{self, Id, Rejected};
use super::{Error, Revision, Session, dispatch};
use crate::host::Host;
use crate::model::{Audience, Caller, Client, Level, ListKind, Notice};
use crate::settings::ToolSearch;
use crate::text::shortened;
use bytes::Bytes;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::sync::Arc;
use tokio::sync::{Notify, OwnedSemaphorePermit};

/// Where the messages that come before a reply go. Sending never waits.
pub trait Outlet: Send + Sync {
    fn send(&self, message: Bytes);

    /// Whether the client is so far behind that notices should wait.
    fn is_congested(&self) -> bool;
}

/// What one endpoint shows of the catalog.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub tools: Option<BTreeSet<String>>,
    pub max_chars: Option<usize>,
    pub search: ToolSearch,
}

impl View {
    pub fn shows(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.contains(tool))
    }
}

/// The `Mcp-Param-*` headers, by name in lower case. The value of a malformed one is `None`.
pub type Mirrored = Vec<(String, Option<String>)>;

/// What a transport knows about a message.
#[derive(Clone)]
pub struct Link {
    pub host: Arc<Host>,
    pub caller: Arc<Caller>,
    pub view: Arc<View>,
    pub session: Option<Arc<Session>>,
    pub mirrored: Option<Mirrored>,
    /// Keeps a large message counted for as long as its requests run.
    pub buffer: Option<Arc<OwnedSemaphorePermit>>,
}

/// The parameters that most requests have. `Request::param` reads the others.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub name: Option<String>,
    pub uri: Option<String>,
    pub task_id: Option<String>,
    pub cursor: Option<String>,
    pub arguments: Option<Box<RawValue>>,
    pub request_state: Option<String>,
    pub input_responses: Option<Box<RawValue>>,
    #[serde(rename = "_meta")]
    meta: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(rename = "progressToken")]
    progress_token: Option<Value>,
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<Value>,
    #[serde(rename = "io.modelcontextprotocol/clientInfo")]
    info: Option<Box<RawValue>>,
    #[serde(rename = "io.modelcontextprotocol/logLevel")]
    level: Option<Level>,
}

/// A request whose era is not yet settled.
pub struct Draft {
    pub id: Id,
    pub method: String,
    pub params: Params,
    meta: Meta,
    /// Kept only for the methods that have parameters of their own.
    raw: Option<Box<RawValue>>,
}

pub struct Request {
    pub link: Link,
    pub revision: Revision,
    pub client: Arc<Client>,
    pub id: Id,
    pub method: String,
    pub params: Params,
    raw: Option<Box<RawValue>>,
    progress_token: Option<Value>,
    level: Option<Level>,
    voice: Mutex<Voice>,
    cancellation: Notify,
}

struct Voice {
    outlet: Option<Arc<dyn Outlet>>,
    progress: f64,
    cancelled: bool,
}

pub struct Reply {
    pub bytes: Bytes,
    pub error: Option<Error>,
}

fn read<T: DeserializeOwned + Default>(what: &str, json: Option<&RawValue>) -> Result<T, Error> {
    let Some(json) = json.map(RawValue::get) else { return Ok(T::default()) };
    let parsed = if json.starts_with('{') {
        serde_json::from_str(json).map_err(|error| error.to_string())
    } else {
        Err("expected an object".into())
    };
    parsed.map_err(|why| Error::invalid_params(format!("Invalid {what}: {}", shortened(&why, 300))))
}

impl Draft {
    pub fn read(id: Id, method: String, raw: Option<&RawValue>) -> Result<Self, Rejected> {
        match read::<Params>("params", raw).and_then(|params| Ok((read("_meta", params.meta.as_deref())?, params))) {
            Ok((meta, params)) => Ok(Self {
                raw: raw.filter(|_| method != "tools/call").map(RawValue::to_owned),
                id,
                method,
                params,
                meta,
            }),
            Err(error) => Err(Rejected { id: Some(id), error }),
        }
    }

    pub fn reject(self, error: Error) -> Rejected {
        Rejected { id: Some(self.id), error }
    }

    /// The era follows from `_meta`, and on HTTP from a header, but never from the method.
    pub fn is_modern(&self) -> bool {
        self.meta
            .version
            .as_deref()
            .map_or(self.meta.capabilities.is_some(), |version| Revision::legacy(version).is_none())
    }

    /// The version in `_meta`, if that has all that a modern request needs.
    pub fn modern_version(&self) -> Result<&str, Error> {
        let complete =
            self.meta.version.as_deref().filter(|_| self.meta.capabilities.as_ref().is_some_and(Value::is_object));
        complete.ok_or_else(|| {
            Error::invalid_params("_meta must hold io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities, unless `initialize` came first")
        })
    }

    pub fn modern_revision(&self) -> Result<Revision, Error> {
        let version = self.modern_version()?;
        Revision::parse(version)
            .filter(|revision| revision.is_modern())
            .ok_or_else(|| Error::unsupported_version(version))
    }

    pub fn modern(mut self, link: Link, outlet: Option<Arc<dyn Outlet>>) -> Result<Arc<Request>, Rejected> {
        match self.modern_revision() {
            Ok(revision) => {
                let client = Client {
                    info: self.meta.info.take(),
                    capabilities: self.meta.capabilities.take().unwrap_or_default(),
                };
                Ok(self.start(link, outlet, revision, client.into()))
            }
            Err(error) => Err(self.reject(error)),
        }
    }

    /// Without a handshake to go by, the request is of the revision `assumed`, if there is one.
    pub fn legacy(
        self,
        link: Link,
        outlet: Option<Arc<dyn Outlet>>,
        assumed: Option<Revision>,
    ) -> Result<Arc<Request>, Rejected> {
        let shaken = match link.session.as_ref() {
            session if self.method == "initialize" => Session::shake_hands(session, &link.host, self.raw.as_deref()),
            session => {
                let assumed = assumed.or((self.method == "ping").then_some(Revision::November2025));
                let known = session
                    .and_then(|session| session.handshake())
                    .or(assumed.map(|revision| (revision, Arc::default())));
                known.ok_or_else(|| {
                    self.modern_version().err().unwrap_or_else(|| Error::invalid_request("Send `initialize` first"))
                })
            }
        };
        match shaken {
            Ok((revision, client)) => Ok(self.start(link, outlet, revision, client)),
            Err(error) => Err(self.reject(error)),
        }
    }

    fn start(
        self,
        link: Link,
        outlet: Option<Arc<dyn Outlet>>,
        revision: Revision,
        client: Arc<Client>,
    ) -> Arc<Request> {
        let Self { id, method, params, meta, raw } = self;
        let is_token = |token: &Value| token.is_number() || token.as_str().is_some_and(|token| token.len() <= 1024);
        let voice = Mutex::new(Voice { outlet, progress: f64::NEG_INFINITY, cancelled: false });
        let (progress_token, level) = (meta.progress_token.filter(is_token), meta.level);
        Arc::new(Request {
            link,
            revision,
            client,
            id,
            method,
            params,
            raw,
            progress_token,
            level,
            voice,
            cancellation: Notify::new(),
        })
    }
}

impl Request {
    pub fn host(&self) -> &Arc<Host> {
        &self.link.host
    }

    /// All the parameters, as a method's own type.
    pub fn param<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let parsed = serde_json::from_str(self.raw.as_deref().map_or("{}", RawValue::get));
        parsed.map_err(|error| Error::invalid_params(format!("Invalid params: {}", shortened(&error.to_string(), 300))))
    }

    pub fn required<'a>(&self, name: &str, value: &'a Option<String>) -> Result<&'a str, Error> {
        value.as_deref().ok_or_else(|| Error::invalid_params(format!("{} needs `{name}`", self.method)))
    }

    pub fn check_scopes(&self, scopes: &[String]) -> Result<(), Error> {
        if self.link.caller.has_scopes(scopes) { Ok(()) } else { Err(Error::missing_scopes(scopes)) }
    }

    /// Says whether there is a way to send it.
    pub fn send(&self, message: Bytes) -> bool {
        self.voice.lock().outlet.as_ref().map(|outlet| outlet.send(message)).is_some()
    }

    pub fn outlet(&self) -> Option<Arc<dyn Outlet>> {
        self.voice.lock().outlet.clone()
    }

    /// Nothing but the reply is sent after this.
    pub fn silence(&self) {
        self.voice.lock().outlet = None;
    }

    /// Not even the reply is sent after this.
    pub fn cancel(&self) {
        let mut voice = self.voice.lock();
        (voice.outlet, voice.cancelled) = (None, true);
        self.cancellation.notify_one();
    }

    /// `None` if the request was cancelled.
    pub async fn respond(self: &Arc<Self>) -> Option<Reply> {
        let host = self.host();
        let result = tokio::select! {
            biased;
            result = dispatch::dispatch(self) => result,
            () = self.cancellation.notified() => return None,
            () = host.abandon.cancelled() => Err(Error::unavailable("The server stopped before the request finished")),
        };
        self.silence();
        if self.voice.lock().cancelled {
            return None;
        }
        let failure = |error: Error| {
            let rejected = Rejected { id: Some(self.id.clone()), error };
            Reply { bytes: rejected.encode(), error: Some(rejected.error) }
        };
        let reply = result.map_or_else(failure, |mut body| {
            let trailer =
                if self.revision.is_modern() { dispatch::modern_members(host, &mut body.members) } else { "" };
            Reply { bytes: jsonrpc::response(&self.id, &body, trailer).into(), error: None }
        });
        Some(counted(host, reply.bytes).map_or_else(failure, |bytes| Reply { bytes, error: reply.error }))
    }
}

/// Counts a reply against the host's buffers until its last byte has been sent.
pub fn counted(host: &Host, bytes: Bytes) -> Result<Bytes, Error> {
    struct Counted(Bytes, #[expect(dead_code, reason = "held for its release")] OwnedSemaphorePermit);
    impl AsRef<[u8]> for Counted {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let dropped = |why| Error::unavailable(format!("The request ran, but its reply is dropped, as {why}"));
    Ok(match host.buffer(bytes.len()).map_err(dropped)? {
        Some(permit) => Bytes::from_owner(Counted(bytes, permit)),
        None => bytes,
    })
}

impl Audience for Request {
    fn caller(&self) -> &Arc<Caller> {
        &self.link.caller
    }

    fn client(&self) -> &Client {
        &self.client
    }

    fn meta(&self) -> Option<&str> {
        self.params.meta.as_deref().map(RawValue::get)
    }

    fn progress(&self, progress: f64, total: Option<f64>, message: Option<String>) {
        let mut voice = self.voice.lock();
        let Some((token, outlet)) =
            self.progress_token.as_ref().zip(voice.outlet.as_ref()).filter(|_| progress > voice.progress)
        else {
            return;
        };
        let number = |number: f64| {
            if number.fract() == 0.0 && number.abs() < 1e15 { json!(number as i64) } else { json!(number) }
        };
        let mut params = json!({ "progressToken": token, "progress": number(progress) });
        total.into_iter().for_each(|total| params["total"] = number(total));
        message
            .filter(|_| self.revision >= Revision::March2025)
            .into_iter()
            .for_each(|message| params["message"] = message.into());
        outlet.send(jsonrpc::notification("notifications/progress", params));
        voice.progress = progress;
    }

    fn log(&self, plugin: &str, level: Level, data: Value) {
        let wanted = match &self.link.session {
            _ if self.revision.is_modern() => self.level,
            session => Some(session.as_ref().map_or(Level::Info, |session| session.level())),
        };
        if wanted.is_some_and(|wanted| level >= wanted) {
            self.send(jsonrpc::notification(
                "notifications/message",
                json!({ "level": level, "logger": plugin, "data": data }),
            ));
        }
    }

    fn list_changed(&self, plugin: &str, kind: ListKind) {
        self.host().tell_all(Notice::Announced(plugin.into(), kind));
    }

    fn resource_updated(&self, plugin: &str, uri: String) {
        if self.host().catalog.load().resolve(&uri).is_ok_and(|target| *target.entry.plugin.guest.name == *plugin) {
            self.host().tell_all(Notice::Resource(uri));
        }
    }
}
