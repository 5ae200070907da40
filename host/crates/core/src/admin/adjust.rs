//! The changes to a plugin's settings that grant nothing, and so need no review.

use super::{Admin, Refusal, Result, editor_for};
use crate::history::Action;
use crate::policy;
use crate::settings::edit::{Change, Lock};
use crate::settings::{Approve, Approver, PluginSettings};
use crate::text::quoted;
use anyhow::ensure;
use serde::Deserialize;

/// A tool goes by its author's name.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Adjustment {
    Enabled(bool),
    Hidden {
        tool: String,
        on: bool,
    },
    NeedsApproval {
        tool: String,
        on: bool,
    },
    /// The `tools` are for `Listed`.
    Approve {
        rule: ApprovalRule,
        tools: Vec<String>,
    },
    Approver(Approver),
}

#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalRule {
    /// Only the tools that are chosen one by one.
    Listed,
    Writes,
    All,
}

impl From<&Approve> for ApprovalRule {
    fn from(approve: &Approve) -> Self {
        match approve {
            Approve::Tools(_) => Self::Listed,
            Approve::Writes => Self::Writes,
            Approve::All => Self::All,
        }
    }
}

impl Adjustment {
    /// Empty if the settings are so already.
    fn changes(&self, name: &str, settings: &PluginSettings) -> anyhow::Result<Vec<Change>> {
        let rule = ApprovalRule::from(&settings.approve);
        let change = match self {
            Self::Enabled(value) => Change::SetFlag { key: "enabled", value: *value },
            Self::Hidden { tool, on: true } => Change::Add { key: "hide", value: tool.clone() },
            Self::Hidden { tool, on: false } => {
                Change::Retain { key: "hide", kept: settings.hide.iter().map(|hidden| hidden != tool).collect() }
            }
            Self::NeedsApproval { tool, on } => {
                ensure!(
                    rule == ApprovalRule::Listed,
                    "{name} has a rule for which tools need approval; change that first"
                );
                let is_other = |key: &String| !policy::names_tool_of(name, settings, key, tool);
                if *on {
                    Change::Add { key: "approve", value: tool.clone() }
                } else {
                    Change::Retain { key: "approve", kept: settings.approve.named().iter().map(is_other).collect() }
                }
            }
            Self::Approve { rule: wanted, .. } if *wanted == rule => return Ok(Vec::new()),
            Self::Approve { rule: ApprovalRule::Listed, tools } => {
                let additions = tools.iter().map(|tool| Change::Add { key: "approve", value: tool.clone() });
                return Ok([Change::Unset { key: "approve" }].into_iter().chain(additions).collect());
            }
            Self::Approve { rule: ApprovalRule::Writes, .. } => Change::set("approve", "writes"),
            Self::Approve { rule: ApprovalRule::All, .. } => Change::set("approve", "all"),
            Self::Approver(Approver::Operator) => Change::set("approver", "operator"),
            Self::Approver(Approver::Caller) => Change::set("approver", "caller"),
        };
        Ok(vec![change])
    }
}

impl std::fmt::Display for Adjustment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Enabled(true) => f.write_str("It is enabled"),
            Self::Enabled(false) => f.write_str("It is disabled"),
            Self::Hidden { tool, on: true } => write!(f, "The tool {} is hidden", quoted(tool)),
            Self::Hidden { tool, on: false } => write!(f, "The tool {} is offered", quoted(tool)),
            Self::NeedsApproval { tool, on: true } => write!(f, "The tool {} needs approval", quoted(tool)),
            Self::NeedsApproval { tool, on: false } => write!(f, "The tool {} needs no approval", quoted(tool)),
            Self::Approve { rule: ApprovalRule::Listed, .. } => {
                f.write_str("Only the tools that are chosen need approval")
            }
            Self::Approve { rule: ApprovalRule::Writes, .. } => {
                f.write_str("Every tool that is not marked read-only needs approval")
            }
            Self::Approve { rule: ApprovalRule::All, .. } => f.write_str("Every tool needs approval"),
            Self::Approver(Approver::Operator) => f.write_str("The operator approves its calls"),
            Self::Approver(Approver::Caller) => f.write_str("Callers approve their own calls"),
        }
    }
}

impl Admin {
    pub async fn adjust(&self, name: &str, adjustment: &Adjustment) -> Result<()> {
        let lock = Lock::take(&self.paths.settings).await?;
        let mut editor = editor_for(&self.paths, name)?;
        let file = self.paths.plugin_file(name);
        if !editor.has_table() && !file.exists() {
            return Err(Refusal::NoFile(file).into());
        }
        let changes = adjustment.changes(name, &editor.plugin_settings()?)?;
        if changes.is_empty() {
            return Ok(());
        }
        for change in changes {
            editor.apply(change);
        }
        editor.save(&lock)?;
        drop(lock);
        self.record(Action::Configure, name, vec![adjustment.to_string()]).await;
        Ok(())
    }
}
