//! One line of the history, as it is stored and as `toolbay log --json` prints it.

use crate::crypto::Digest;
use crate::model::{Access, Outcome};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::SystemTime;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// In RFC 3339, in UTC and with milliseconds, so that times sort as text.
    pub time: String,
    #[serde(flatten)]
    pub happening: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Happening {
    Call(Box<Call>),
    /// Calls that came too fast to be listed. `failed` of them did not succeed or were denied something,
    /// and the time is that of all.
    Unlisted {
        caller: Arc<str>,
        plugin: Arc<str>,
        tool: String,
        count: u64,
        failed: u64,
        duration_ms: f64,
    },
    Change {
        action: Action,
        plugin: Arc<str>,
        by: String,
        details: Vec<String>,
    },
    Approval {
        action: ApprovalStep,
        approval: String,
        plugin: Arc<str>,
        tool: String,
        caller: Arc<str>,
        by: Option<String>,
    },
    /// So many failed for this reason. The detail is that of the first.
    SignIn {
        reason: String,
        detail: Option<String>,
        count: u64,
    },
    Output {
        plugin: Arc<str>,
        text: String,
    },
}

/// One round of a call. Those of one request or task share its id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    /// The call of another plugin that made this one.
    pub parent: Option<String>,
    pub caller: Arc<str>,
    pub plugin: Arc<str>,
    pub digest: Digest,
    /// `tool`, `resource`, `listing`, `prompt` or `completion`.
    pub kind: String,
    /// The author's name, URI or template for what was called.
    pub tool: String,
    pub outcome: Outcome,
    pub duration_ms: f64,
    pub origins: Vec<String>,
    pub denials: Vec<Denied>,
    /// Why the host refused or ended it.
    pub failure: Option<String>,
    /// These two are text, as a long one is cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denied {
    pub text: String,
    /// The narrowest grant that would have allowed it.
    pub remedy: Option<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Install,
    Grant,
    Revoke,
    Remove,
    Rollback,
    Configure,
    Publish,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalStep {
    Requested,
    Approved,
    Denied,
}

impl Record {
    pub(super) fn now(happening: Happening) -> Self {
        Self { version: VERSION, time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(), happening }
    }

    pub(super) fn to_line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("its keys are strings");
        line.push(b'\n');
        line
    }

    /// Skips the lines of a later release, which may share the store.
    pub(super) fn all_in(batch: &[u8]) -> impl DoubleEndedIterator<Item = Self> {
        let records = batch.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Self>(line).ok());
        records.filter(|record| record.version == VERSION)
    }

    pub fn plugin(&self) -> Option<&str> {
        match &self.happening {
            Happening::Call(call) => Some(&call.plugin),
            Happening::Unlisted { plugin, .. }
            | Happening::Change { plugin, .. }
            | Happening::Approval { plugin, .. }
            | Happening::Output { plugin, .. } => Some(plugin),
            Happening::SignIn { .. } => None,
        }
    }

    pub fn caller(&self) -> Option<&str> {
        match &self.happening {
            Happening::Call(call) => Some(&call.caller),
            Happening::Unlisted { caller, .. } | Happening::Approval { caller, .. } => Some(caller),
            _ => None,
        }
    }

    /// Whether the sandbox, the host or a person said no. Calls that were only counted may have been told so.
    pub fn is_denial(&self) -> bool {
        match &self.happening {
            Happening::Call(call) => !call.denials.is_empty() || call.outcome == Outcome::Refused,
            Happening::Unlisted { failed, .. } => *failed > 0,
            Happening::Approval { action, .. } => *action == ApprovalStep::Denied,
            Happening::SignIn { .. } => true,
            Happening::Change { .. } | Happening::Output { .. } => false,
        }
    }
}

impl Happening {
    /// About what it takes in memory, and in the store.
    pub(super) fn weight(&self) -> usize {
        const FIXED: usize = 400;
        match self {
            Self::Call(call) => {
                let optional = [&call.failure, &call.arguments, &call.result].into_iter().flatten();
                let denials = call.denials.iter().map(|denied| &denied.text);
                let texts = optional.chain(denials).chain(&call.origins).chain([&call.tool]);
                FIXED + texts.map(String::len).sum::<usize>()
            }
            Self::Output { text, .. } => FIXED / 4 + text.len(),
            _ => FIXED,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_stays_within_its_record_and_a_damaged_or_later_line_hides_no_other() {
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..300 {
            let text: String = (0..random.usize(..20)).map(|_| random.char(..)).chain("\n{}\"".chars()).collect();
            let record = Record::now(Happening::Output { plugin: "a".into(), text });
            let line = record.to_line();
            let damaged = [&line[..random.usize(..line.len() - 1)], b"\n"].concat();
            let later = Record { version: VERSION + 1, ..record.clone() }.to_line();
            let batch = [line.clone(), damaged, later, line].concat();
            assert_eq!(Record::all_in(&batch).collect::<Vec<_>>(), [record.clone(), record]);
        }
    }
}
