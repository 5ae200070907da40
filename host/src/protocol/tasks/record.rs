//! A task as it is stored: JSON, in its caller's space.

use super::super::{Error, Request};
use crate::host::Host;
use crate::model::{Object, object};
use crate::store::{self, Space, Write, now_ms};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Working,
    InputRequired,
    Completed,
    Cancelled,
    Failed,
}

/// Times are in milliseconds since 1970.
#[derive(Serialize, Deserialize)]
pub struct Task {
    version: u32,
    status: Status,
    created: i64,
    updated: i64,
    expires: i64,
    pub lease_ends: i64,
    /// What the tool needed, which asking about its task needs too.
    pub scopes: Vec<String>,
    pub requests: Object,
    pub answers: Object,
    result: Option<Object>,
    error: Option<Error>,
}

impl Task {
    pub fn new(lifetime: Duration, lease: Duration, scopes: Vec<String>) -> Self {
        let now = now_ms();
        let (expires, lease_ends) = (now + lifetime.as_millis() as i64, now + lease.as_millis() as i64);
        let (requests, answers) = (Object::new(), Object::new());
        Self {
            version: VERSION,
            status: Status::Working,
            created: now,
            updated: now,
            expires,
            lease_ends,
            scopes,
            requests,
            answers,
            result: None,
            error: None,
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.status, Status::Working | Status::InputRequired)
    }

    pub fn is_orphaned(&self) -> bool {
        self.is_live() && self.lease_ends < now_ms()
    }

    /// A task that has ended stays as it ended. Says whether it changed.
    pub fn set_status(&mut self, status: Status) -> bool {
        self.is_live().then(|| (self.status, self.updated) = (status, now_ms())).is_some()
    }

    pub fn end(&mut self, status: Status) -> bool {
        self.requests.clear();
        self.answers.clear();
        self.set_status(status)
    }

    pub fn complete(&mut self, result: Object) -> bool {
        self.end(Status::Completed).then(|| self.result = Some(result)).is_some()
    }

    pub fn fail(&mut self, error: Error) -> bool {
        self.end(Status::Failed).then(|| self.error = Some(error)).is_some()
    }

    pub fn describe(self, id: &str) -> Object {
        let time = |ms: i64| {
            humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + Duration::from_millis(ms as u64)).to_string()
        };
        let mut members = object(json!({
            "taskId": id,
            "status": self.status,
            "createdAt": time(self.created),
            "lastUpdatedAt": time(self.updated),
            "ttlMs": self.expires - self.created,
            // The longer it has run, the less often it is worth asking.
            "pollIntervalMs": ((now_ms() - self.created) / 10).clamp(200, 5000),
        }));
        members.extend((self.status == Status::InputRequired).then(|| ("inputRequests".into(), self.requests.into())));
        members.extend(self.result.map(|result| ("result".into(), result.into())));
        if let Some(error) = self.error {
            members.extend(object(json!({ "statusMessage": error.message, "error": error })));
        }
        members
    }
}

pub struct Handle {
    pub host: Arc<Host>,
    pub id: String,
    space: Space,
}

pub enum Unchanged {
    Gone,
    Store(store::Error),
}

impl From<Unchanged> for Error {
    fn from(why: Unchanged) -> Self {
        match why {
            Unchanged::Gone => Self::invalid_params("There is no such task, or it has expired"),
            Unchanged::Store(store::Error::Full) => {
                Self::unavailable("This caller's tasks have no more room (`task_store_size` under [server])")
            }
            Unchanged::Store(error) => error.into(),
        }
    }
}

impl Handle {
    pub fn new(request: &Request, id: &str) -> Self {
        let space = Space { owner: format!("tasks:{}", request.link.caller.id), scope: String::new() };
        Self { host: request.host().clone(), id: crate::text::shortened(id, 64).into(), space }
    }

    pub async fn write(&self, task: &Task, expected: Option<Vec<u8>>) -> Result<bool, Unchanged> {
        let write = Write {
            key: self.id.clone(),
            value: serde_json::to_vec(task).ok(),
            expected: Some(expected),
            lifetime: Some(Duration::from_millis((task.expires - now_ms()).max(0) as u64)),
            // A failure can always be recorded.
            quota: if task.error.is_some() {
                crate::settings::Size::mib(1 << 20)
            } else {
                self.host.settings.task_store_size
            },
        };
        self.host.store.write(&self.space, write).await.map_err(Unchanged::Store)
    }

    pub async fn read(&self) -> Result<Task, Unchanged> {
        self.change(|_| false).await
    }

    /// Applies a change atomically, if it says that it made one, and returns the task.
    pub async fn change(&self, mut change: impl FnMut(&mut Task) -> bool) -> Result<Task, Unchanged> {
        loop {
            let stored =
                self.host.store.get(&self.space, &self.id).await.map_err(Unchanged::Store)?.ok_or(Unchanged::Gone)?;
            let mut task: Task = serde_json::from_slice(&stored).map_err(|error| Unchanged::Store(error.into()))?;
            if task.version > VERSION {
                return Err(Unchanged::Store(store::Error::Unavailable(anyhow::anyhow!(
                    "a task was stored by a newer Toolbay"
                ))));
            }
            if !change(&mut task) || self.write(&task, Some(stored)).await? {
                return Ok(task);
            }
        }
    }
}
