//! A task as it is stored: JSON, in its caller's space.

use super::super::Parts;
use crate::limits::{Charge, Holder, Limits};
use crate::model::{Caller, Object, object};
use crate::settings::Size;
use crate::store::{self, Space, Store, Write};
use crate::wording;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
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

/// A failed task's error, in the form of JSON-RPC, as it is stored and as clients get it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskError {
    pub code: i32,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<Value>>,
}

impl TaskError {
    pub fn internal(message: impl Into<String>) -> Self {
        Self { code: -32603, message: message.into(), data: None }
    }
}

/// Times are in milliseconds since 1970.
#[derive(Serialize, Deserialize)]
pub struct Task {
    version: u32,
    status: Status,
    created: i64,
    updated: i64,
    expires: i64,
    lease_ends: i64,
    /// What the tool needed, which asking about its task needs too.
    pub scopes: Vec<String>,
    pub requests: Object,
    pub answers: Object,
    /// Kept as text, so that a task can be read and changed without building its result's tree.
    result: Option<Box<RawValue>>,
    error: Option<TaskError>,
    /// What it waits for, if that is not its client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Task {
    pub fn new(now: i64, lifetime: Duration, lease: Duration, scopes: Vec<String>) -> Self {
        Self {
            version: VERSION,
            status: Status::Working,
            created: now,
            updated: now,
            expires: now + lifetime.as_millis() as i64,
            lease_ends: now + lease.as_millis() as i64,
            scopes,
            requests: Object::new(),
            answers: Object::new(),
            result: None,
            error: None,
            note: None,
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.status, Status::Working | Status::InputRequired)
    }

    pub fn is_orphaned(&self, now: i64) -> bool {
        self.is_live() && self.lease_ends < now
    }

    /// This and the methods below return whether the task changed. One that has ended stays as it ended.
    pub fn set_status(&mut self, status: Status) -> bool {
        if !self.is_live() {
            return false;
        }
        self.status = status;
        true
    }

    pub fn renew(&mut self, lease_ends: i64) -> bool {
        self.lease_ends = lease_ends;
        self.is_live()
    }

    /// Takes the answers to questions that are open, and ignores the others.
    pub fn answer(&mut self, answers: &Object) -> bool {
        let were_open = self.requests.len();
        for (key, answer) in answers {
            if self.requests.shift_remove(key).is_some() {
                self.answers.insert(key.clone(), answer.clone());
            }
        }
        let has_changed = self.requests.len() < were_open;
        if has_changed && self.requests.is_empty() {
            self.set_status(Status::Working);
        }
        has_changed
    }

    pub fn end(&mut self, status: Status) -> bool {
        self.requests.clear();
        self.answers.clear();
        self.note = None;
        self.set_status(status)
    }

    pub fn write_result(result: Object) -> Box<RawValue> {
        to_raw_value(&result).expect("JSON values have string keys")
    }

    pub fn complete(&mut self, result: &RawValue) -> bool {
        let has_changed = self.end(Status::Completed);
        if has_changed {
            self.result = Some(result.to_owned());
        }
        has_changed
    }

    pub fn fail(&mut self, error: TaskError) -> bool {
        let has_changed = self.end(Status::Failed);
        if has_changed {
            self.error = Some(error);
        }
        has_changed
    }

    pub fn describe(self, id: &str, now: i64) -> Object {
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
            "pollIntervalMs": ((now - self.created) / 10).clamp(200, 5000),
        }));
        if self.status == Status::InputRequired {
            members.insert("inputRequests".into(), self.requests.into());
        }
        if let Some(note) = self.note {
            members.insert("statusMessage".into(), note.into());
        }
        if let Some(result) = self.result {
            members.insert("result".into(), serde_json::from_str(result.get()).unwrap_or_default());
        }
        if let Some(error) = self.error {
            members.extend(object(json!({ "statusMessage": error.message, "error": error })));
        }
        members
    }
}

/// The way to one task in the store.
pub struct Handle {
    pub id: String,
    store: Arc<Store>,
    space: Space,
    limits: Arc<Limits>,
    caller: Holder,
}

pub enum Unchanged {
    Gone,
    Store(store::Error),
}

impl From<Unchanged> for TaskError {
    fn from(why: Unchanged) -> Self {
        let error = |code, message: &str| Self { code, message: message.into(), data: None };
        match why {
            Unchanged::Gone => error(-32602, "There is no such task, or it has expired"),
            Unchanged::Store(store::Error::Full) => error(-31503, wording::TASK_STORE_FULL),
            Unchanged::Store(unavailable) => Self::internal(unavailable.report()),
        }
    }
}

impl Handle {
    pub fn new(parts: &Parts, caller: &Caller, id: &str) -> Self {
        Self {
            id: crate::text::shortened(id, 64).into(),
            store: parts.store.clone(),
            space: Space { owner: format!("tasks:{}", caller.id), scope: String::new() },
            limits: parts.limits.clone(),
            caller: caller.into(),
        }
    }

    /// The time by which leases are kept.
    pub fn now_ms(&self) -> i64 {
        self.store.now_ms()
    }

    pub async fn create(&self, task: &Task) -> Result<(), Unchanged> {
        self.store.write(&self.space, self.to_write(task, None)).await.map(drop).map_err(Unchanged::Store)
    }

    fn to_write(&self, task: &Task, expected: Option<Vec<u8>>) -> Write {
        // A task can always be cancelled or failed, though that takes a few bytes more.
        let is_exempt = matches!(task.status, Status::Cancelled | Status::Failed);
        Write {
            key: self.id.clone(),
            value: serde_json::to_vec(task).ok(),
            expected: Some(expected),
            lifetime: Some(Duration::from_millis((task.expires - self.now_ms()).max(0) as u64)),
            quota: if is_exempt { Size::mib(1 << 20) } else { self.limits.settings.task_store_size },
        }
    }

    pub async fn read(&self) -> Result<Task, Unchanged> {
        self.change(|_| false).await
    }

    /// Applies a change atomically, if it says that it made one, and returns the task.
    pub async fn change(&self, change: impl FnMut(&mut Task) -> bool) -> Result<Task, Unchanged> {
        self.change_by(0, change).await
    }

    /// As `change`, for one that adds so many bytes.
    pub async fn change_by(&self, bytes: usize, mut change: impl FnMut(&mut Task) -> bool) -> Result<Task, Unchanged> {
        loop {
            let stored =
                self.store.get(&self.space, &self.id).await.map_err(Unchanged::Store)?.ok_or(Unchanged::Gone)?;
            // A stored task may wait for a turn only while its caller is charged for it.
            let room = self.limits.replies.take(&self.caller, stored.len()).ok();
            let weight = bytes + room.as_ref().map_or(0, Charge::amount);
            let turn = self.limits.bulk.turn(self.caller.clone(), weight).await;
            drop(room);
            let mut task: Task = serde_json::from_slice(&stored).map_err(|error| Unchanged::Store(error.into()))?;
            if task.version > VERSION {
                return Err(Unchanged::Store(store::Error::Unavailable(anyhow::anyhow!(
                    "a task was stored by a newer Toolbay"
                ))));
            }
            let status = task.status;
            if !change(&mut task) {
                return Ok(task);
            }
            if task.status != status {
                task.updated = self.now_ms().max(task.updated);
            }
            let write = self.to_write(&task, Some(stored));
            drop(turn);
            if self.store.write(&self.space, write).await.map_err(Unchanged::Store)? {
                return Ok(task);
            }
        }
    }
}
