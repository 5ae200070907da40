//! A record of the history as text: one line, and indented ones for its details.

use toolbay_core::history::{Action, ApprovalStep, Call, Happening, Record};
use toolbay_core::text::{counted, visible};

pub fn of(record: &Record) -> String {
    let (word, summary, details) = match &record.happening {
        Happening::Call(call) => (call.outcome.name(), summary_of(call), details_of(call)),
        Happening::Unlisted { caller, plugin, tool, count, failed, .. } => {
            let calls = counted(*count as usize, "more call");
            let outcomes = if *failed == 0 { "all successes".into() } else { format!("{failed} of them failed") };
            ("counted", format!("{plugin} {tool}, by {caller}: {calls}, too many to list, {outcomes}"), Vec::new())
        }
        Happening::Change { action, plugin, by, details } => {
            (verb(*action), format!("{plugin}, by {by}"), details.clone())
        }
        Happening::Approval { action, approval, plugin, tool, caller, by } => {
            let word = match action {
                ApprovalStep::Requested => "held",
                ApprovalStep::Approved => "approved",
                ApprovalStep::Denied => "denied",
            };
            let by = by.as_ref().map(|by| format!(", by {by}")).unwrap_or_default();
            (word, format!("{plugin} {tool} for {caller}{by} ({approval})"), Vec::new())
        }
        Happening::SignIn { reason, detail, count } => (
            "sign-in",
            format!("failed {}: {reason}", counted(*count as usize, "time")),
            detail.iter().cloned().collect(),
        ),
        Happening::Output { plugin, text } => ("printed", format!("{plugin} | {text}"), Vec::new()),
    };
    let details: String = details.iter().map(|detail| format!("\n    {}", visible(detail))).collect();
    format!("{}  {word:<9} {}{details}", visible(&record.time), visible(&summary))
}

fn verb(action: Action) -> &'static str {
    match action {
        Action::Install => "install",
        Action::Grant => "grant",
        Action::Revoke => "revoke",
        Action::Remove => "remove",
        Action::Rollback => "rollback",
        Action::Configure => "configure",
        Action::Publish => "publish",
    }
}

fn summary_of(Call { id, plugin, kind, tool, caller, duration_ms, .. }: &Call) -> String {
    let kind = if kind == "tool" { String::new() } else { format!("{kind} ") };
    format!("{plugin} {kind}{tool}, by {caller}, {duration_ms:.1} ms ({id})")
}

fn details_of(call: &Call) -> Vec<String> {
    let mut details = Vec::new();
    details.extend(call.parent.iter().map(|parent| format!("made by the call {parent}")));
    if !call.origins.is_empty() {
        details.push(format!("reached {}", call.origins.join(", ")));
    }
    details.extend(call.denials.iter().map(|denied| format!("denied: {}", denied.text)));
    details.extend(call.failure.iter().map(|failure| format!("because: {failure}")));
    details.extend(call.arguments.iter().map(|arguments| format!("arguments: {arguments}")));
    details.extend(call.result.iter().map(|result| format!("result: {result}")));
    details
}
