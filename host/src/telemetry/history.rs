//! What the history is told of each run.

use toolbay_core::events::Event;
use toolbay_core::history::{Call, CallSummary, Denied, History};
use toolbay_core::model::{Block, Failure, Fault, Outcome, Output, Payload};
use toolbay_core::settings::HistorySettings;
use toolbay_core::text::shortened;
use toolbay_core::wording;

/// In characters, of the arguments and of the result each.
const LONGEST_VALUE: usize = 4000;
const LONGEST_SENTENCE: usize = 1000;

pub fn record(history: &History, event: &Event) {
    let summary = CallSummary {
        caller: &event.call.caller.id,
        plugin: &event.call.plugin.name,
        tool: event.call.operation.subject(),
        has_failed: event.outcome != Outcome::Ok || !event.denials.is_empty(),
        has_reached_out: !event.origins.is_empty(),
        duration: event.duration,
    };
    history.add_call(&summary, || describe(event, &history.settings));
}

fn describe(event: &Event, settings: &HistorySettings) -> Call {
    let plugin = event.call.plugin;
    let (kind, tool, arguments) = event.call.operation.parts();
    let sentence = |text: String| String::from(shortened(&text, LONGEST_SENTENCE));
    let denials = event
        .denials
        .iter()
        .map(|denial| Denied { text: sentence(wording::denial(plugin, denial)), remedy: denial.remedy() });
    Call {
        id: event.call.id.to_string(),
        parent: event.call.parent.map(|parent| parent.to_string()),
        caller: event.call.caller.id.clone(),
        plugin: plugin.name.clone(),
        digest: plugin.digest,
        kind: kind.into(),
        tool: sentence(tool.into()),
        outcome: event.outcome,
        duration_ms: event.duration.as_micros() as f64 / 1000.0,
        origins: event.origins.into(),
        denials: denials.collect(),
        failure: failure(event).map(sentence),
        arguments: settings.arguments.then(|| shortened(arguments, LONGEST_VALUE).into()),
        result: if settings.results { result(event) } else { None },
    }
}

fn failure(event: &Event) -> Option<String> {
    match event.failure? {
        Failure::Fault(fault) => Some(wording::fault(event.call.plugin, &in_the_hosts_words(fault))),
        _ => super::refusal(event),
    }
}

/// Leaves out what may quote an argument or a result.
fn in_the_hosts_words(fault: &Fault) -> Fault {
    const SEE_LOG: &str = "the server's log says more";
    match fault {
        Fault::Crashed { cause, .. } => Fault::Crashed { cause: cause.clone(), last_words: String::new() },
        Fault::Resting { wait, after } => Fault::Resting { wait: *wait, after: in_the_hosts_words(after).into() },
        Fault::InvalidResult(_) => Fault::InvalidResult(SEE_LOG.into()),
        Fault::BreaksOutputSchema(_) => Fault::BreaksOutputSchema(SEE_LOG.into()),
        other => other.clone(),
    }
}

/// The text of a tool's result, of a resource or of a plugin's own error. Anything else is only named.
fn result(event: &Event) -> Option<String> {
    let parts: Vec<&str> = match (event.output, event.failure) {
        (_, Some(Failure::Plugin(error))) => vec![&error.message],
        (Some(Output::Tool(result)), _) => result.content.iter().map(|content| text_of(&content.block)).collect(),
        (Some(Output::Read(result)), _) => result.contents.iter().map(|contents| text_in(&contents.payload)).collect(),
        _ => return None,
    };
    let parts: Vec<_> = parts.into_iter().take(20).map(|part| shortened(part, LONGEST_VALUE)).collect();
    Some(shortened(&parts.join("\n"), LONGEST_VALUE).into())
}

fn text_of(block: &Block) -> &str {
    match block {
        Block::Text(text) => text,
        Block::Image { .. } => "(an image)",
        Block::Audio { .. } => "(audio)",
        Block::Link(_) => "(a link)",
        Block::Embedded(contents) => text_in(&contents.payload),
    }
}

fn text_in(payload: &Payload) -> &str {
    match payload {
        Payload::Text(text) => text,
        Payload::Blob(_) => "(bytes)",
    }
}
