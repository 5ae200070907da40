//! What the operator reads before deciding. Each line that a plugin wrote is set off by a bar, so
//! that none can pass for Toolbay's own.

use crate::sentences;
use toolbay_core::admin::words::{self, Difference};
use toolbay_core::admin::{Baseline, Proposal, Review};
use toolbay_core::crypto::Digest;
use toolbay_core::model::{Access, AccessRequest, Manifest, PluginKind};
use toolbay_core::settings::{CallRule, PluginSettings};
use toolbay_core::text::{quoted, shortened, visible};

const HIDDEN_TEXT: &str =
    "Warning: its text holds hidden or control characters, which a model reads and you would not see.
They are shown here as \\u{...}; --full shows those in schemas and skills too.";

pub fn barred(text: &str) -> String {
    text.split('\n').map(|line| format!("\n      | {}", visible(line))).collect()
}

/// With `full`, it shows every word that a model would read.
pub fn review(review: &Review, full: bool) -> String {
    let manifest = &review.manifest;
    let version = match &manifest.version {
        Some(version) => visible(&shortened(version, 40)).into_owned(),
        None if manifest.kind.is_server() => "(a server)".into(),
        None if manifest.kind == PluginKind::OpenApi => "(an API)".into(),
        None => "(a plain component)".into(),
    };
    let mut paragraphs = vec![format!("{} {version}\n{}", review.name, review.digest)];
    if let Some(runs) = &manifest.runs {
        let heading = match manifest.kind {
            PluginKind::Remote => "It is a remote server",
            PluginKind::Component => "By its own account it was converted from",
            _ => "It runs",
        };
        paragraphs.push(format!("{heading}:{}", barred(runs)));
    }
    if let Some(failure) = &review.failure {
        paragraphs.push(format!("With the grants that it has, {}", failure.problem.in_lines()));
    }
    if !manifest.unlisted {
        paragraphs.push(offer(manifest, full));
    }
    paragraphs.extend(warning_of_hidden_text(manifest));
    paragraphs.push(requests(review));
    match &review.baseline {
        Baseline::Nothing => {}
        Baseline::Accepted { digest, manifest: accepted } => paragraphs.push(differences(*digest, accepted, manifest)),
        Baseline::PinWithoutCopy => {
            paragraphs.push("This is not the pinned file, and no copy of that one is here to compare with.".into());
        }
    }
    if !review.renames.is_empty() {
        paragraphs.push(sentences::renames(&review.renames).join("\n"));
    }
    paragraphs.join("\n\n")
}

/// What a server has listed with its new grants, beside what was accepted a moment ago.
pub fn with_its_grants(review: &Review, full: bool) -> String {
    let manifest = &review.manifest;
    let listed = match &review.baseline {
        Baseline::Accepted { digest, manifest: accepted } if !accepted.unlisted => {
            differences(*digest, accepted, manifest)
        }
        _ => offer(manifest, full),
    };
    let paragraphs: Vec<_> = [listed].into_iter().chain(warning_of_hidden_text(manifest)).collect();
    let verb = if manifest.url.is_some() { "reached" } else { "started" };
    format!("\n{} was {verb} with these grants. {}", review.name, paragraphs.join("\n\n"))
}

fn warning_of_hidden_text(manifest: &Manifest) -> Option<String> {
    words::has_hidden_text(manifest).then(|| HIDDEN_TEXT.into())
}

fn offer(manifest: &Manifest, full: bool) -> String {
    let words = if full { barred(&words::every_word(manifest).join("\n")) } else { descriptions(manifest) };
    format!("It offers:{words}")
}

fn descriptions(manifest: &Manifest) -> String {
    let mut text = String::new();
    if let Some(instructions) = &manifest.instructions {
        text += &format!("\n  instructions{}", barred(instructions));
    }
    for (noun, definition) in manifest.offer.definitions() {
        text += &format!("\n  {noun} {}", visible(definition.key()));
        let description = definition.text("description");
        if !description.is_empty() {
            text += &barred(description);
        }
    }
    text
}

fn has_all_calls(settings: &PluginSettings, asked: &str) -> bool {
    CallRule::try_from(asked.to_owned()).is_ok_and(|asked| settings.calls.iter().any(|rule| rule.includes(&asked)))
}

fn requests(Review { manifest, settings, denied, .. }: &Review) -> String {
    let line = |request: &AccessRequest| {
        let granted = match &request.access {
            access if !settings.satisfies(manifest, access) => "",
            Access::Calls(asked) if !has_all_calls(settings, asked) => " (granted in part)",
            _ => " (granted already)",
        };
        format!("\n  {}{granted}{}", settings.spelled_out(manifest, &request.access), barred(&request.reason))
    };
    let asked: String = manifest.requests.iter().map(line).collect();
    let mut text = if asked.is_empty() { "It asks for nothing.".into() } else { format!("It asks to:{asked}") };
    let tried: String =
        denied.iter().filter(|request| !settings.satisfies(manifest, &request.access)).map(line).collect();
    if !tried.is_empty() {
        text += &format!("\n\nIt was refused these, or failed for lack of them. --yes does not grant them:{tried}");
    }
    text
}

fn differences(old_digest: Digest, old: &Manifest, new: &Manifest) -> String {
    let differences = words::differences(old, new);
    if differences.is_empty() {
        return format!(
            "Its {} differs from the accepted {old_digest}, and its words and requests do not.",
            if new.kind.is_elsewhere() { "file" } else { "code" }
        );
    }
    // A server's words can change while its code does not.
    let code =
        if new.kind == PluginKind::Component { "its code has changed, and this has" } else { "this has changed" };
    let mut text = format!("Since the accepted {old_digest}, {code}:");
    for difference in differences {
        text += &match difference {
            Difference::Removed(line) => format!("\n  - {line}"),
            Difference::Added(line) => format!("\n  + {line}"),
        };
    }
    text
}

pub fn proposal(proposal: &Proposal) -> String {
    let name = &proposal.review.name;
    let mut text = format!("\n{}", sentences::grants(name, &proposal.settings));
    for option in &proposal.review.manifest.options {
        if proposal.settings.options.contains_key(&option.name) {
            text += &format!("\nThe option {} is set; --option changes it.", quoted(&option.name));
        }
    }
    for request in &proposal.declined {
        text += &format!("\nDeclined: {request}");
    }
    if proposal.declined.iter().any(|request| matches!(request, Access::Secret { .. } | Access::Reveal(_))) {
        text += "\nA secret can be given with --secret-env or --secret-file.";
    }
    for risk in &proposal.warnings {
        text += &format!("\nWarning: {}", sentences::warning(name, risk));
    }
    text
}
