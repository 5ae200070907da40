//! The Tasks extension. A task is a record in the store, so any replica can answer for it; the host
//! that started it runs it, and holds a lease on it meanwhile.

mod live;
mod record;
mod running;

pub use live::LiveTasks;
pub use running::{Running, start};

use super::jsonrpc::Body;
use super::{Error, Request, rounds};
use crate::model::{Notice, TASKS_EXTENSION};
use record::{Handle, Status, Task};
use serde_json::json;
use std::time::Duration;

pub fn not_declared(what: &str) -> Error {
    let message = format!("{what} needs a client that declares the extension {TASKS_EXTENSION}");
    Error::missing_capability(message, json!({ "extensions": { TASKS_EXTENSION: {} } }))
}

/// Another caller's task is as unknown as one that never was.
async fn find(request: &Request) -> Result<(Handle, Task), Error> {
    if !request.client.has_tasks() {
        return Err(not_declared(&request.method));
    }
    let handle = Handle::new(request, request.required("taskId", &request.params.task_id)?);
    let task = handle.read().await?;
    request.check_scopes(&task.scopes)?;
    Ok((handle, task))
}

pub async fn get(request: &Request) -> Result<Body, Error> {
    let (handle, mut task) = find(request).await?;
    if task.is_orphaned() {
        // After the store was away, the task's host needs a moment to renew its lease.
        tokio::time::sleep(request.host().settings.task_lease.0.min(Duration::from_secs(2))).await;
        task = handle
            .change(|task| {
                task.is_orphaned()
                    .then(|| task.fail(Error::internal("The server that ran the task has died")))
                    .is_some()
            })
            .await?;
    }
    Ok(task.describe(&handle.id).into())
}

pub async fn update(request: &Request) -> Result<Body, Error> {
    let (handle, _) = find(request).await?;
    let answers = rounds::answers(request)?;
    let answer = |task: &mut Task| {
        let before = task.requests.len();
        for (key, answer) in &answers {
            task.answers.extend(task.requests.shift_remove(key).map(|_| (key.clone(), answer.clone())));
        }
        let changed = task.requests.len() < before;
        if changed && task.requests.is_empty() {
            task.set_status(Status::Working);
        }
        changed
    };
    acknowledge(request, handle, answer).await
}

pub async fn cancel(request: &Request) -> Result<Body, Error> {
    let (handle, _) = find(request).await?;
    acknowledge(request, handle, |task| task.end(Status::Cancelled)).await
}

async fn acknowledge(request: &Request, handle: Handle, change: impl Fn(&mut Task) -> bool) -> Result<Body, Error> {
    handle.change(change).await?;
    request.host().tell_all(Notice::Task(handle.id));
    Ok(Body::default())
}
