//! A task on the host that runs it.

use super::super::rounds::Conclusion;
use super::super::{Finished, Job, Reply};
use super::record::{Handle, Status, Task, TaskError, Unchanged};
use crate::limits::Holder;
use crate::model::{Carried, Failure, Fault, Object, Refusal, Unfinished};
use crate::notices::{Subscription, Topic};
use crate::text::shortened;
use crate::{policy, store};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;

/// How soon the store is tried again, and how often the clock is looked at for the lease.
const TICK: Duration = Duration::from_millis(500);

pub(in crate::calls) struct RunningTask {
    handle: Handle,
    lease: Duration,
    answered: Notify,
}

/// Returns the task's description once it is stored, so that any poll finds it.
pub(in crate::calls) async fn start(job: Arc<Job>, carried: Carried) -> Result<Object, Failure> {
    let parts = job.parts();
    let settings = &parts.limits.settings;
    let caller = job.requester.caller();
    // A large request takes the same share of the places as it does of the buffers.
    let places = 1 + job.requester.size() * parts.limits.tasks.capacity() / settings.buffer_size.bytes().max(1);
    let place =
        parts.limits.tasks.take(&Holder::Named(caller.id.clone()), places).map_err(|_| Refusal::TooManyTasks)?;

    let handle = Handle::new(parts, caller, &crate::crypto::unguessable_id());
    let lease = settings.task_lease.0;
    let scopes = policy::scopes(job.config(), &job.operation);
    let task = Task::new(handle.now_ms(), settings.task_lifetime.0, lease, scopes);
    let changes = parts.notices.subscribe([Topic::Task(handle.id.clone())]);
    handle.create(&task).await.map_err(|why| match why {
        Unchanged::Store(error @ store::Error::Unavailable(_)) => Failure::Fault(Fault::Host(error.report())),
        _ => Refusal::TaskStoreFull.into(),
    })?;
    let description = task.describe(&handle.id, handle.now_ms());

    job.requester.detach();
    let running = RunningTask { handle, lease, answered: Notify::new() };
    let lifecycle = parts.lifecycle.clone();
    lifecycle.clone().tasks.spawn(async move {
        let _place = place;
        tokio::select! {
            () = running.run(job, carried) => {}
            () = running.hold_lease(changes) => {}
            () = lifecycle.abandon.cancelled() => {
                running.fail(TaskError::internal("The server stopped before the task finished")).await;
            }
        }
    });
    Ok(description)
}

impl RunningTask {
    async fn run(&self, job: Arc<Job>, carried: Carried) {
        let mut denials = Vec::new();
        // A large result stays charged to the plugin until it is stored.
        let (result, charged) = match job.converse(carried, Some(self), &mut denials).await {
            Ok(Conclusion::Output(held)) => (Ok(Reply::Output(held.output, None)), held.wait),
            Ok(_) => (Err(Unfinished::AlreadyATask.into()), None),
            Err(failure) => (Err(failure), None),
        };
        let turn = job.bulk_turn(charged.as_ref().map_or(0, |(_, memory)| memory.bytes())).await;
        let written = job.requester.write_task_end(Finished { entry: job.entry.clone(), result, denials, turn: None });
        let written = written.map(Task::write_result);
        drop(turn);
        let error = match written {
            Ok(result) => {
                let completing = self.change_by(result.get().len(), |task| task.complete(&result));
                let Err(unchanged) = completing.await else { return };
                unchanged.into()
            }
            Err(error) => error,
        };
        self.fail(error).await;
    }

    async fn fail(&self, error: TaskError) {
        let error = TaskError { message: shortened(&error.message, 4096).into(), ..error };
        _ = self.change(|task| task.fail(error.clone())).await;
    }

    /// Renews the lease and watches for answers. Returns when the task has ended.
    async fn hold_lease(&self, changes: Subscription) {
        let lease = self.lease.as_millis() as i64;
        let mut renew_at = self.handle.now_ms() + lease / 3;
        loop {
            // Timers stand still while the machine sleeps, so it is the lease's own clock that decides.
            let was_told = tokio::time::timeout(TICK.min(self.lease / 6), changes.next()).await.is_ok();
            let now = self.handle.now_ms();
            if !was_told && (renew_at - lease..renew_at).contains(&now) {
                continue;
            }
            match self.handle.change(|task| task.renew(self.handle.now_ms() + lease)).await {
                Ok(task) if task.is_live() => {
                    if task.requests.is_empty() && !task.answers.is_empty() {
                        self.answered.notify_one();
                    }
                    renew_at = now + lease / 3;
                }
                Ok(_) | Err(Unchanged::Gone) => return,
                Err(Unchanged::Store(_)) => renew_at = now,
            }
        }
    }

    async fn change(&self, change: impl Fn(&mut Task) -> bool) -> Result<Task, Unchanged> {
        self.change_by(0, change).await
    }

    /// Tries for as long as the store is away, so that a finished result is not lost.
    async fn change_by(&self, bytes: usize, change: impl Fn(&mut Task) -> bool) -> Result<Task, Unchanged> {
        loop {
            match self.handle.change_by(bytes, &change).await {
                Err(Unchanged::Store(store::Error::Unavailable(_))) => tokio::time::sleep(TICK).await,
                other => return other,
            }
        }
    }

    /// The task goes on whether or not this is stored.
    pub async fn set_note(&self, note: Option<String>) {
        let set = |task: &mut Task| task.is_live() && std::mem::replace(&mut task.note, note.clone()) != note;
        _ = self.handle.change(set).await;
    }

    /// A key is never used twice in one task, so each gets its round in front.
    pub async fn ask(&self, round: usize, questions: Object) -> Result<Object, Unfinished> {
        if questions.is_empty() {
            return Ok(questions);
        }
        let prefix = format!("{}.", round + 1);
        let requests: Object =
            questions.into_iter().map(|(key, question)| (format!("{prefix}{key}"), question)).collect();
        let put = |task: &mut Task| {
            task.requests = requests.clone();
            task.answers.clear();
            task.set_status(Status::InputRequired)
        };
        let not_stored = |why: Unchanged| Unfinished::NotStored(TaskError::from(why).message);
        self.change(put).await.map_err(not_stored)?;
        loop {
            self.answered.notified().await;
            let answers = self.change(|_| false).await.map_err(not_stored)?.answers;
            if answers.len() == requests.len() {
                let own_key = |key: String| key.strip_prefix(&prefix).map(String::from);
                return Ok(answers.into_iter().filter_map(|(key, answer)| Some((own_key(key)?, answer))).collect());
            }
        }
    }
}
