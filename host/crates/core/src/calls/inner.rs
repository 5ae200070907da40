//! The calls that a plugin makes. Each goes through the whole pipeline, as a call of the plugin's own caller.

use super::inner_requester::InnerRequester;
use super::{Finished, Job, Pipeline, Reply, Requester, Target};
use crate::catalog::{Entry, Section};
use crate::config::PluginConfig;
use crate::kind::InnerResult;
use crate::limits::DEEPEST_CALL;
use crate::model::{CallId, Client, Denial, Denials, Lane, Limit, Operation, Output, json};
use crate::policy::apps;
use crate::text::shortened;
use crate::wording;
use futures_util::future::BoxFuture;
use serde_json::Value;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

/// How many of one run's calls are in the pipeline at once. The others wait here, and not in the host's queue.
const SIDE_BY_SIDE: usize = 8;
/// A failure is kept until the plugin asks for it, and is not charged as a result is.
const LONGEST_FAILURE: usize = 4000;
const OVER: &str = "The call that made this one has ended";

/// One run of a plugin that may call tools, as the calls that it makes know it.
pub struct Nest {
    pub(super) parent: CallId,
    /// The depth of the calls that are made here.
    pub(super) depth: usize,
    /// When this run, or one that it is within, is out of time.
    pub(super) deadline: Instant,
    /// Whoever made the call that this is a run of.
    pub(super) outer: Arc<dyn Requester>,
    pub(super) client: Client,
    /// Whether a question can be put to the client while this run waits.
    pub(super) may_ask: bool,
    pipeline: Arc<Pipeline>,
    config: Arc<PluginConfig>,
    pub(super) denials: Denials,
    made: AtomicUsize,
    turns: Semaphore,
    over: CancellationToken,
    /// The run itself may be on its plugin's threads, which are not for the work of other plugins.
    runtime: Handle,
}

impl Job {
    /// Lets the run that is about to start make calls, which all end when the guard is dropped.
    pub(super) fn open_nest(&self, lane: Lane) -> Option<DropGuard> {
        let config = self.config();
        // The host reads definitions on behalf of no caller.
        if config.settings.calls.is_empty() || matches!(self.operation, Operation::Changes) {
            return None;
        }
        let own_deadline = Instant::now() + config.settings.time_for(lane).0;
        let may_ask = lane == Lane::Call && self.requester.can_ask_within_call();
        let over = CancellationToken::new();
        *self.nest.lock() = Some(Arc::new(Nest {
            parent: self.id,
            depth: self.depth() + 1,
            deadline: self.requester.nest().map_or(own_deadline, |outer| outer.deadline.min(own_deadline)),
            outer: self.requester.clone(),
            client: self.requester.client().for_inner_call(may_ask),
            may_ask,
            pipeline: self.pipeline.clone(),
            config: config.clone(),
            denials: Denials::default(),
            made: AtomicUsize::new(0),
            turns: Semaphore::new(SIDE_BY_SIDE),
            over: over.clone(),
            runtime: Handle::current(),
        }));
        Some(over.drop_guard())
    }

    pub(super) fn depth(&self) -> usize {
        self.requester.nest().map_or(0, |nest| nest.depth)
    }

    fn nest_or_denial(&self) -> Result<Arc<Nest>, String> {
        self.nest.lock().clone().ok_or_else(|| {
            self.denials.add(Denial::Calls);
            wording::denial(self.config(), &Denial::Calls)
        })
    }

    pub(super) fn start_inner(&self, tool: String, arguments: String) -> BoxFuture<'static, InnerResult> {
        match self.nest_or_denial().and_then(|nest| nest.start(tool, arguments)) {
            Ok(running) => Box::pin(async { running.await.unwrap_or_else(|_| InnerResult::failed(OVER.into())) }),
            Err(sentence) => Box::pin(async { InnerResult::failed(sentence) }),
        }
    }

    pub(super) fn find_inner(&self, words: &str, limit: usize) -> Vec<String> {
        self.nest_or_denial().map(|nest| nest.find(words, limit)).unwrap_or_default()
    }
}

impl Nest {
    fn start(self: Arc<Self>, tool: String, arguments: String) -> Result<AbortOnDropHandle<InnerResult>, String> {
        if self.depth > DEEPEST_CALL {
            return Err(self.deny(Denial::CallDepth));
        }
        self.count_call().map_err(|denial| self.deny(denial))?;
        self.check_size(&arguments)?;
        let memory = self.config.charge_memory(tool.len() + arguments.len()).map_err(|limit| self.exceeded(limit))?;
        let runtime = self.runtime.clone();
        Ok(AbortOnDropHandle::new(runtime.spawn(async move {
            let _memory = memory;
            let ended = self.over.run_until_cancelled(self.call(&tool, &arguments)).await;
            ended.unwrap_or_else(|| Err(OVER.into())).unwrap_or_else(InnerResult::failed)
        })))
    }

    /// This run, and each that it is within.
    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |nest| nest.outer.nest())
    }

    /// Whether a plugin on the way here has lost a grant, by an edit of the settings however recent.
    pub(super) async fn is_revoked(&self) -> bool {
        let configs: Vec<_> = self.outwards().map(|nest| &nest.config).collect();
        for config in &configs {
            config.freshness.catch_up(&config.name).await;
        }
        configs.iter().any(|config| config.revoked.is_cancelled())
    }

    /// A call counts for every run that it is within, or a few scripts that call scripts could make millions.
    fn count_call(&self) -> Result<(), Denial> {
        for nest in self.outwards() {
            let most = nest.config.settings.inner_calls;
            if nest.made.fetch_add(1, Relaxed) >= most {
                return Err(Denial::InnerCalls { plugin: nest.config.name.to_string(), most });
            }
        }
        Ok(())
    }

    /// These are the bounds that a client's message has met before it gets to the pipeline.
    fn check_size(&self, arguments: &str) -> Result<(), String> {
        let server = self.config.server();
        if arguments.len() > server.message_size.bytes() {
            return Err(format!("Arguments may have {} (`message_size` under [server])", server.message_size));
        }
        let extent = json::measure(arguments.as_bytes());
        let most = server.argument_elements;
        if extent.elements > most {
            return Err(format!("Arguments may have {most} elements (`argument_elements` under [server])"));
        }
        let deepest = server.message_depth;
        if extent.depth > deepest {
            return Err(format!("Arguments may be {deepest} levels deep (`message_depth` under [server])"));
        }
        Ok(())
    }

    async fn call(self: &Arc<Self>, name: &str, arguments: &str) -> Result<InnerResult, String> {
        let _turn = self.turns.acquire().await;
        let target = Target::ToolForModel { name, arguments };
        let resolved = target.resolve(&self.pipeline.parts.catalog, self.outer.view()).await;
        let (entry, operation) = resolved.map_err(|_| wording::unknown_tool(name))?;
        if !self.may_call(&entry) {
            if !entry.is_listed_to(self.outer.caller(), Section::Tools) {
                return Err(wording::unknown_tool(name));
            }
            return Err(self.deny(Denial::Call(format!("{}.{}", entry.plugin.config.name, operation.subject()))));
        }
        let requester = Arc::new(InnerRequester(self.clone()));
        self.write(name, self.pipeline.call_resolved(requester, entry, operation).await)
    }

    fn may_call(&self, entry: &Entry) -> bool {
        self.config.settings.may_call(&entry.plugin.config.name, entry.tool().definition.key())
    }

    fn write(&self, name: &str, finished: Finished) -> Result<InnerResult, String> {
        let Finished { entry, result, denials, turn: _turn } = finished;
        let called = &entry.plugin.config;
        match result {
            Ok(Reply::Output(Output::Tool(mut result), _room)) => {
                wording::add_denials(&mut result, called, &denials);
                let text = Value::from(self.outer.write_inner_result(result)).to_string();
                let memory = self.config.charge_memory(text.len()).map_err(|limit| self.exceeded(limit))?;
                Ok(InnerResult { text: Ok(text), memory: Some(memory) })
            }
            Ok(_) => Err(format!("{} returned no tool result", called.name)),
            Err(failure) => {
                let denials = denials.iter().map(|denial| wording::denial(called, denial));
                let lines: Vec<_> = std::iter::once(wording::failure(called, name, &failure)).chain(denials).collect();
                Err(shortened(&lines.join("\n"), LONGEST_FAILURE).into())
            }
        }
    }

    fn find(&self, words: &str, limit: usize) -> Vec<String> {
        let catalog = self.pipeline.parts.catalog.now();
        let mut names = catalog.search().find(words);
        names.sort_by_key(|name| *name != words);
        let mut found = Vec::new();
        let mut room = self.config.settings.result_size.bytes();
        for name in names {
            let entry = &catalog.tools[name];
            let is_listed = self.outer.view().shows(name) && entry.is_listed_to(self.outer.caller(), Section::Tools);
            if !is_listed || !self.may_call(entry) || !apps::is_for_model(&entry.tool().definition) {
                continue;
            }
            let mut definition = entry.tool().definition.0.clone();
            definition.insert("name".into(), name.into());
            let text = Value::from(definition).to_string();
            if found.len() == limit || text.len() > room {
                break;
            }
            room -= text.len();
            found.push(text);
        }
        found
    }

    /// Notes a denial with the run, and returns its sentence.
    fn deny(&self, denial: Denial) -> String {
        let sentence = wording::denial(&self.config, &denial);
        self.denials.add(denial);
        sentence
    }

    fn exceeded(&self, limit: Limit) -> String {
        wording::fault(&self.config, &limit.into())
    }
}
