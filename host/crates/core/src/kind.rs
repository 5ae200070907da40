//! What the rest of the host needs from a kind of plugin.
//!
//! A kind has three lifetimes. The [`Kind`] is set up once, and inspects files. Each version of a
//! plugin under each version of its settings gets a [`Backend`]. Each run gets a [`Call`].

mod servers;

pub use servers::{
    Conversion, Converted, Converter, FetchedServer, InstanceNeeds, Listed, NotStarted, Program, Rebuilt, ServerSource,
    Servers,
};

use crate::config::PluginConfig;
use crate::crypto::Digest;
use crate::egress::CallEgress;
use crate::limits::{MemoryCharge, Slot};
use crate::model::{
    CallId, Caller, Carried, Client, Denial, Fault, Level, ListKind, Manifest, Operation, Output, Problem, Stop,
};
use crate::settings::{Freshness, PluginSettings, Size};
use crate::store::Store;
use futures_util::future::BoxFuture;
use serde_json::Value;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub trait Kind: Send + Sync {
    /// The bytes that a plugin's digest is of, and that are kept as its accepted copy.
    fn read(&self, file: &Path, limit: Size) -> Result<Vec<u8>, Problem> {
        read_plugin_file(file, limit)
    }

    /// Finds out whether a file can serve, and what it offers.
    fn inspect<'a>(self: Arc<Self>, file: Candidate<'a>) -> BoxFuture<'a, Result<Arc<dyn Artifact>, Problem>>;

    /// Gives back what is no longer in use. It is called every few seconds, and after each reload.
    fn tidy(&self);
}

/// A plugin's file that is to be inspected.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub digest: Digest,
    /// Any of these may hold the bytes with that digest.
    pub sources: Vec<PathBuf>,
    /// The manifest with which this very file was accepted before. It is kept word for word.
    pub accepted: Option<Arc<Manifest>>,
    pub settings: &'a PluginSettings,
    /// Present if it may be started with the grants in `settings`, whose folders have then been checked.
    /// It tells whether those grants still hold.
    pub may_start: Option<Arc<Freshness>>,
    /// Whether clients may be waiting for the outcome, as they do not for a later try.
    pub is_awaited: bool,
}

/// A file that has passed inspection.
pub trait Artifact: Send + Sync {
    fn digest(&self) -> Digest;
    fn manifest(&self) -> &Arc<Manifest>;
    fn configure(self: Arc<Self>, config: Arc<PluginConfig>) -> Arc<dyn Backend>;
}

/// What one run takes up, for admission.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub slots: usize,
    pub initial_memory: usize,
}

pub trait Backend: Send + Sync {
    /// The footprint, if a run could start without `prepare`.
    fn ready(&self) -> Option<Footprint>;

    /// Does what the first run needs and should not be timed for, such as compiling again.
    fn prepare(&self) -> BoxFuture<'_, Result<Footprint, Fault>>;

    /// Dropping the future stops the work. The pipeline does that when time runs out.
    fn run(&self, call: Call) -> BoxFuture<'_, Result<Output, Stop>>;

    /// Says that no new call will come. Running calls finish, and nothing need be kept after them.
    fn retire(&self);
}

/// One run of a plugin.
pub struct Call {
    pub context: Arc<dyn Context>,
    pub carried: Carried,
    /// A backend holds this for as long as the work takes up room, even after the future is dropped.
    pub slot: Arc<Slot>,
}

/// The call behind a run, as a plugin may know it and act on it. Nothing here waits.
pub trait Context: Send + Sync {
    fn id(&self) -> CallId;
    fn operation(&self) -> &Operation;
    fn caller(&self) -> &Arc<Caller>;
    fn client(&self) -> &Client;
    fn meta(&self) -> Option<&str>;
    fn store(&self) -> &Arc<Store>;
    fn egress(&self) -> Arc<CallEgress>;
    fn deny(&self, denial: Denial);
    /// Takes back the note of a denial that has turned out not to matter to the plugin.
    fn retract(&self, denial: &Denial);
    /// For a backend with an egress of its own, which says where that has gone during the run.
    fn reached(&self, origins: Vec<String>);
    fn progress(&self, progress: f64, total: Option<f64>, message: Option<String>);
    fn log(&self, level: Level, data: Value);
    fn list_changed(&self, kind: ListKind);
    fn resource_updated(&self, uri: String);
    /// For a backend whose work goes on between rounds. `undo` is run when the call ends, unless it
    /// ends with a question that the client is to answer in a new request. It replaces any earlier one.
    fn when_over(&self, undo: Box<dyn FnOnce() + Send>);
    /// Starts a call of another tool, for the same caller. Dropping the future cancels it.
    fn start_call(&self, tool: String, arguments: String) -> BoxFuture<'static, InnerResult>;
    /// The tools that `start_call` may call, each as JSON text, with the best match first.
    fn find_tools(&self, words: &str, limit: usize) -> Vec<String>;
}

/// How a call that a plugin has made has ended.
pub struct InnerResult {
    /// MCP's result as JSON text, or a sentence for the plugin to pass on.
    pub text: Result<String, String>,
    /// The text counts as that plugin's memory until the plugin takes it.
    pub memory: Option<MemoryCharge>,
}

impl InnerResult {
    pub fn failed(sentence: String) -> Self {
        Self { text: Err(sentence), memory: None }
    }
}

/// The bytes of whichever source has this digest.
pub fn read_sources(sources: &[PathBuf], digest: Digest, limit: Size) -> Result<Vec<u8>, Problem> {
    let mut copies = sources.iter().filter_map(|source| read_plugin_file(source, limit).ok());
    let found = copies.find(|bytes| Digest::of(bytes) == digest);
    found.ok_or_else(|| Problem::new("its file changed while it was being read").passing())
}

pub fn read_plugin_file(path: &Path, limit: Size) -> Result<Vec<u8>, Problem> {
    let unreadable = |error| Problem::new(format!("its file cannot be read: {error}")).passing();
    let too_large = || Problem::new(format!("its file is larger than {limit} (`component_size` under [server])"));
    // Opening a pipe would wait for a writer.
    let metadata = path.metadata().map_err(unreadable)?;
    match metadata.len() {
        _ if !metadata.is_file() => return Err(Problem::new("it is not a regular file")),
        0 => return Err(Problem::new("its file is empty")),
        size if size > limit.bytes() as u64 => return Err(too_large()),
        _ => {}
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let file = std::fs::File::open(path).map_err(unreadable)?;
    file.take(limit.bytes() as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > limit.bytes() { Err(too_large()) } else { Ok(bytes) }
}
