//! One run of a plugin for a request, with the checks before and after it and its record.

use super::{Error, Request};
use crate::catalog::{Plugin, Tool, apps};
use crate::model::{
    Access, Audience, Block, Call, Content, ErrorKind, Operation, Outcome, Output, Progress, Stop, ToolResult,
};
use crate::telemetry::{Event, traces};
use crate::text::{quoted, shortened};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What a request wants of a plugin.
pub struct Job<'a> {
    pub request: &'a Arc<Request>,
    pub plugin: &'a Plugin,
    pub tool: Option<&'a Tool>,
    pub operation: Arc<Operation>,
}

/// Records a run when it is dropped, so that a cancelled one is recorded too.
struct Record<'a> {
    job: &'a Job<'a>,
    span: tracing::Span,
    started: Instant,
    outcome: &'static str,
    denials: Vec<String>,
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        traces::finish(&self.span, self.outcome);
        self.job.record(self.outcome, self.started.elapsed(), &self.denials);
    }
}

impl<'a> Job<'a> {
    pub fn new(request: &'a Arc<Request>, plugin: &'a Plugin, operation: Operation) -> Self {
        Self { request, plugin, tool: None, operation: operation.into() }
    }

    fn record(&self, outcome: &'static str, duration: Duration, denials: &[String]) {
        let Self { request, plugin, operation, .. } = self;
        request.host().record(&Event { caller: request.caller(), plugin, operation, outcome, duration, denials });
    }

    /// Records that the plugin was not run. `why` must hold no argument's value.
    pub fn refuse(&self, why: &str) {
        self.record("refused", Duration::ZERO, &[why.into()]);
    }

    pub fn check_scopes(&self) -> Result<(), Error> {
        let scopes = self.tool.map_or(&self.plugin.guest.settings.scopes, |tool| &tool.scopes);
        self.request.check_scopes(scopes).inspect_err(|error| self.refuse(&error.message))
    }

    /// Once for each request, however many rounds it then takes.
    pub fn admit(&self) -> Result<(), String> {
        let configured = self.plugin.unconfigured.clone().map_or(Ok(()), Err);
        configured
            .and_then(|()| self.plugin.guest.check_rate(&self.request.caller().id))
            .inspect_err(|why| self.refuse(why))
    }

    pub async fn run(&self, progress: Progress, is_task: bool) -> Outcome {
        let Self { request, plugin, operation, .. } = self;
        let span = traces::span(&request.method, plugin, operation, request.meta());
        let mut record = Record { job: self, span, started: Instant::now(), outcome: "cancelled", denials: Vec::new() };
        let call = Call { operation: operation.clone(), audience: Arc::<Request>::clone(request), progress, is_task };
        let mut outcome = match plugin.artifact.code().await {
            Ok(code) => request.host().sandbox.run(&plugin.guest, code, call).await,
            Err(problem) => {
                tracing::error!("{} cannot run: {problem}", plugin.guest.name);
                Outcome::fault(format!("{} cannot run: {}", plugin.guest.name, problem.summary))
            }
        };
        if let Ok(output) = &mut outcome.result
            && let Err(why) = self.check_output(output).await
        {
            outcome.result = Err(Stop::Fault(why));
        }
        if let Err(Stop::Ask { requests, .. }) = &outcome.result {
            let features = requests.iter().filter_map(|request| request.kind.feature());
            if let Some(feature) = features.into_iter().find(|feature| !plugin.guest.settings.allows(*feature)) {
                let denial = format!(
                    "{} may not {}; {}",
                    plugin.guest.name,
                    Access::Allow(feature),
                    plugin.guest.how_to_allow()
                );
                outcome.denials.push(denial);
                outcome.result = Err(Stop::Fault(format!("{} asked for what it is not allowed", plugin.guest.name)));
            }
        }
        record.outcome = match &outcome.result {
            Ok(Output::Tool(result)) if result.is_error => "error",
            Ok(_) => "ok",
            Err(Stop::Ask { .. }) => "asked",
            Err(Stop::AsTask { .. }) => "task",
            Err(Stop::Fail { .. }) => "error",
            Err(Stop::Fault(why)) => {
                tracing::warn!("{}", why.replace('\n', " "));
                "fault"
            }
        };
        if outcome.denials.is_empty() {
            outcome.denials = self.unseen_denials(&outcome.result);
        }
        record.denials.clone_from(&outcome.denials);
        outcome
    }

    /// A guest that has no folder or variable never asks the host for it, so the host sees no
    /// refusal. Its error shows one, by naming what it asked for and did not get.
    fn unseen_denials(&self, result: &Result<Output, Stop>) -> Vec<String> {
        let said = match result {
            Ok(Output::Tool(ToolResult { is_error: true, content, .. })) => match content.first() {
                Some(Content { block: Block::Text(text), .. }) => text,
                _ => return Vec::new(),
            },
            Err(Stop::Fail { message, .. } | Stop::Fault(message)) => message,
            _ => return Vec::new(),
        };
        let (guest, said) = (&self.plugin.guest, shortened(said, 2000));
        let missed = self.plugin.ungranted().filter(|access| match access {
            Access::Read(mount) | Access::Write(mount) => said.contains(mount) || said.contains("No such file"),
            Access::Env(name) => said.contains(name) || said.contains("environment variable"),
            _ => false,
        });
        let denial = |access: Access| {
            let wish = access.to_string();
            format!(
                "{} asked to {}, and has not been granted that; {}",
                guest.name,
                shortened(&wish, 200),
                guest.how_to_allow()
            )
        };
        missed.take(4).map(denial).collect()
    }

    async fn check_output(&self, output: &mut Output) -> Result<(), String> {
        let guest = &self.plugin.guest;
        let ungranted =
            |uri: String| format!("{} may not show the app {}; {}", guest.name, quoted(&uri), guest.how_to_allow());
        apps::confine_output(&guest.settings, output).map_err(ungranted)?;
        let (Output::Tool(result), Some(schema)) = (output, self.tool.and_then(|tool| tool.output.as_ref())) else {
            return Ok(());
        };
        if !result.is_error {
            let broken =
                |why: String| format!("{} returned a result that breaks the tool's output schema: {why}", guest.name);
            let structured = result.structured.take().ok_or_else(|| broken("it has no structured content".into()))?;
            result.structured = Some(schema.check(structured, None).await.map_err(broken)?.value);
        }
        Ok(())
    }

    /// The protocol error for a run that did not give its output.
    pub fn error(&self, stop: Stop, denials: &[String]) -> Error {
        let explained =
            |message: String| denials.iter().fold(message, |message, denial| format!("{message}\n{denial}"));
        match (stop, &*self.operation) {
            (Stop::Fail { kind: ErrorKind::NotFound, message, .. }, Operation::Read { uri, .. }) => {
                Error::not_found(self.request.revision, uri, explained(message))
            }
            (Stop::Fail { kind: ErrorKind::Internal, message, data }, _) => {
                Error { data, ..Error::internal(explained(message)) }
            }
            (Stop::Fail { message, data, .. }, _) => Error { data, ..Error::invalid_params(explained(message)) },
            (Stop::Fault(message), _) => Error::internal(explained(message)),
            _ => Error::internal(format!("{} tried to become a task, which only a tool can", self.plugin.guest.name)),
        }
    }

    /// For the operations that have no rounds.
    pub async fn run_once(&self) -> Result<Output, Error> {
        self.check_scopes()?;
        self.admit().map_err(Error::unavailable)?;
        let Outcome { result, denials } = self.run(Progress::default(), false).await;
        result.map_err(|stop| self.error(stop, &denials))
    }
}
