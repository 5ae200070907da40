//! Tells the observer how each run of a call ended, and of a call that ends outside any run.

use super::Job;
use crate::events::{self, CallInfo, Event};
use crate::model::{Carried, Denial, Failure, Outcome, Output};
use std::time::{Duration, Instant};

/// What a run tried beyond its sandbox.
pub(super) struct Tried {
    pub denials: Vec<Denial>,
    /// Where it was let through to.
    pub origins: Vec<String>,
}

/// Records a run when it is dropped, so that a cancelled one is recorded too.
pub(super) struct Recording<'a> {
    job: &'a Job,
    span: tracing::Span,
    started: Instant,
    answers: Vec<(String, Option<String>)>,
    is_recorded: bool,
}

impl<'a> Recording<'a> {
    pub fn begin(job: &'a Job, carried: &Carried) -> Self {
        Self {
            job,
            span: job.parts().observer.span(&job.info()),
            started: Instant::now(),
            answers: events::actions(&carried.answers),
            is_recorded: false,
        }
    }

    pub fn finish(&mut self, outcome: Outcome, failure: Option<&Failure>, output: Option<&Output>, tried: &Tried) {
        self.is_recorded = true;
        self.job.parts().observer.record(&Event {
            call: self.job.info(),
            span: &self.span,
            outcome,
            failure,
            error_code: self.job.error_code(failure),
            duration: self.started.elapsed(),
            output,
            denials: &tried.denials,
            origins: &tried.origins,
            answers: &self.answers,
        });
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        if !self.is_recorded {
            self.finish(Outcome::Cancelled, None, None, &self.job.take_tried());
        }
    }
}

/// Records a call as cancelled when it is dropped before its wait is over.
struct Waiting<'a> {
    job: &'a Job,
    is_over: bool,
}

impl Waiting<'_> {
    fn end(mut self) {
        self.is_over = true;
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if !self.is_over {
            self.job.record_outside_a_run(Outcome::Cancelled, None);
        }
    }
}

pub(super) fn outcome_of(failure: &Failure) -> Outcome {
    match failure {
        Failure::Refused(_) => Outcome::Refused,
        Failure::Fault(_) => Outcome::Fault,
        Failure::Plugin(_) => Outcome::Error,
    }
}

impl Job {
    fn info(&self) -> CallInfo<'_> {
        CallInfo {
            id: self.id,
            parent: self.requester.nest().map(|nest| nest.parent),
            method: self.requester.method(),
            meta: self.requester.meta(),
            request: self.requester.info(),
            caller: self.requester.caller(),
            plugin: self.config(),
            operation: &self.operation,
        }
    }

    fn error_code(&self, failure: Option<&Failure>) -> Option<i32> {
        self.requester.error_code(self.config(), failure?)
    }

    /// Records a failure that came before or between runs, and gives it back.
    pub(super) fn record_unstarted(&self, failure: Failure) -> Failure {
        self.record_outside_a_run(outcome_of(&failure), Some(&failure));
        failure
    }

    /// Waits between two runs. A call that is dropped meanwhile is recorded as cancelled.
    pub(super) async fn between_runs<T>(&self, wait: impl Future<Output = T>) -> T {
        let waiting = Waiting { job: self, is_over: false };
        let result = wait.await;
        waiting.end();
        result
    }

    pub(super) fn record_outside_a_run(&self, outcome: Outcome, failure: Option<&Failure>) {
        self.parts().observer.record(&Event {
            call: self.info(),
            span: &tracing::Span::none(),
            outcome,
            failure,
            error_code: self.error_code(failure),
            duration: Duration::ZERO,
            output: None,
            denials: &[],
            origins: &[],
            answers: &[],
        });
    }
}
