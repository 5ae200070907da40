//! A task on the host that runs it.

use super::super::jsonrpc::Body;
use super::super::rounds::Ending;
use super::super::run::Job;
use super::super::{Error, Request, tools};
use super::record::{Handle, Status, Task, Unchanged};
use crate::catalog::Entry;
use crate::model::{Notice, Object, Operation, Progress};
use crate::store::{self, now_ms};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;

const RETRY: Duration = Duration::from_millis(500);

pub struct Running {
    handle: Handle,
    answered: Notify,
}

/// Returns once the task is stored, so that any poll finds it.
pub async fn start(
    request: &Arc<Request>,
    entry: Entry,
    operation: Arc<Operation>,
    progress: Progress,
) -> Result<Body, Error> {
    let (host, request) = (request.host().clone(), request.clone());
    let room = match host.live_tasks.admit(&request) {
        Ok(room) => room,
        Err(why) => return Ok(tools::failure(&request, why.into())),
    };
    let running = Running { handle: Handle::new(&request, &crate::crypto::unguessable_id()), answered: Notify::new() };
    let task = Task::new(host.settings.task_lifetime.0, host.settings.task_lease.0, entry.tool().scopes.clone());
    let notices = host.notices.subscribe();
    running.handle.write(&task, None).await?;
    let mut created = task.describe(&running.handle.id);
    created.insert("resultType".into(), "task".into());
    // A task has no progress or log notifications.
    request.silence();
    host.tasks.spawn(async move {
        let job = Job { request: &request, plugin: &entry.plugin, tool: Some(entry.tool()), operation };
        let work = async {
            match job.converse(progress, Some(&running)).await? {
                Ending::Done(result, denials) => tools::finish(&job, result, denials),
                Ending::InputRequired(_) | Ending::AsTask(_) => Err(Error::internal("A task cannot pause in this way")),
            }
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = running.hold_lease(notices) => return,
            () = request.host().abandon.cancelled() => Err(Error::internal("The server stopped before the task finished")),
        };
        running.record(outcome).await;
        drop(room);
    });
    Ok(created.into())
}

impl Running {
    /// Renews the lease and watches for answers. Returns when the task was ended by someone else.
    async fn hold_lease(&self, mut notices: tokio::sync::broadcast::Receiver<Notice>) {
        let lease = self.handle.host.settings.task_lease.0;
        let mut pause = lease / 3;
        loop {
            let nudged = async {
                while notices
                    .recv()
                    .await
                    .is_ok_and(|notice| !matches!(notice, Notice::Task(id) if id == self.handle.id))
                {}
            };
            _ = tokio::time::timeout(pause, nudged).await;
            let renew = |task: &mut Task| {
                task.is_live().then(|| task.lease_ends = now_ms() + lease.as_millis() as i64).is_some()
            };
            pause = match self.handle.change(renew).await {
                Ok(task) if task.is_live() => {
                    if task.requests.is_empty() && !task.answers.is_empty() {
                        self.answered.notify_one();
                    }
                    lease / 3
                }
                Ok(_) | Err(Unchanged::Gone) => return,
                Err(Unchanged::Store(_)) => RETRY.min(lease / 3),
            };
        }
    }

    /// Tries for as long as the store is away, so that a finished result is not lost.
    async fn change(&self, change: impl Fn(&mut Task) -> bool) -> Result<Task, Unchanged> {
        loop {
            match self.handle.change(&change).await {
                Err(Unchanged::Store(store::Error::Unavailable(_))) => tokio::time::sleep(RETRY).await,
                other => return other,
            }
        }
    }

    async fn record(&self, outcome: Result<Body, Error>) {
        let error = match outcome {
            Ok(Body { mut members, .. }) => {
                members.insert("resultType".into(), "complete".into());
                let Err(unchanged) = self.change(|task| task.complete(members.clone())).await else { return };
                unchanged.into()
            }
            Err(error) => error,
        };
        let error = Error { message: crate::text::shortened(&error.message, 4096).into(), ..error };
        _ = self.change(|task| task.fail(error.clone())).await;
    }

    /// A key is never used twice in one task, so each gets its round in front.
    pub async fn ask(&self, round: usize, questions: Object) -> Result<Object, String> {
        if questions.is_empty() {
            return Ok(questions);
        }
        let prefix = format!("{}.", round + 1);
        let requests: Object =
            questions.into_iter().map(|(key, question)| (format!("{prefix}{key}"), question)).collect();
        let put = |task: &mut Task| {
            (task.requests, task.answers) = (requests.clone(), Object::new());
            task.set_status(Status::InputRequired)
        };
        let unkept = |why: Unchanged| Error::from(why).message;
        self.change(put).await.map_err(unkept)?;
        loop {
            self.answered.notified().await;
            let task = self.change(|_| false).await.map_err(unkept)?;
            if task.answers.len() == requests.len() {
                return Ok(task
                    .answers
                    .into_iter()
                    .filter_map(|(key, answer)| Some((key.strip_prefix(&prefix)?.into(), answer)))
                    .collect());
            }
        }
    }
}
