//! A review and a proposal, as the page gets them. Neither holds the value of a secret.

use crate::sentences;
use serde_json::{Value, json};
use toolbay_core::admin::words::{self, Difference};
use toolbay_core::admin::{Baseline, Review, Warning};
use toolbay_core::catalog::status;
use toolbay_core::model::{Access, AccessRequest, OptionDefinition};
use toolbay_core::settings::PluginSettings;

pub fn review(review: &Review) -> Value {
    let manifest = &review.manifest;
    let offers = manifest.offer.definitions().map(|(noun, definition)| {
        json!({ "noun": noun, "name": definition.key(), "description": definition.text("description") })
    });
    let options = manifest.options.iter().map(|OptionDefinition { name, description, default, required }| {
        let is_set = review.settings.options.contains_key(name);
        json!({ "name": name, "description": description, "default": default, "required": required, "is_set": is_set })
    });
    let asked = manifest.requests.iter().map(|asked| request(review, asked, false));
    let tried = review.denied.iter().map(|tried| request(review, tried, true));
    let update = match &review.baseline {
        Baseline::Nothing => Value::Null,
        Baseline::Accepted { digest, manifest: accepted } => {
            json!({ "from": digest, "differences": words::differences(accepted, manifest) })
        }
        Baseline::PinWithoutCopy => json!({ "from": null, "differences": [] }),
    };
    json!({
        "name": review.name,
        "version": manifest.version,
        "digest": review.digest,
        "kind": manifest.kind,
        "runs": manifest.runs,
        "failure": review.failure.as_ref().map(|failure| failure.problem.in_lines()),
        "has_hidden_text": words::has_hidden_text(manifest),
        "instructions": manifest.instructions,
        "offers": offers.collect::<Value>(),
        "options": options.collect::<Value>(),
        "requests": asked.chain(tried).collect::<Value>(),
        "update": update,
        "renames": sentences::renames(&review.renames),
    })
}

fn request(Review { manifest, settings, .. }: &Review, request: &AccessRequest, was_only_tried: bool) -> Value {
    let needs = match request.access {
        Access::Read(_) | Access::Write(_) => "folder",
        Access::Env(_) => "value",
        Access::Secret { .. } | Access::Reveal(_) => "secret",
        Access::Net(_) | Access::Tcp(_) | Access::Allow(_) | Access::Calls(_) | Access::Raise(_) => "consent",
    };
    json!({
        "request": request.access,
        "text": settings.spelled_out(manifest, &request.access).to_string(),
        "reason": request.reason,
        "needs": needs,
        "granted": settings.satisfies(manifest, &request.access),
        "tried": was_only_tried,
    })
}

pub fn proposal(name: &str, settings: &PluginSettings, warnings: &[Warning], edit: &[Difference]) -> Value {
    json!({
        "name": name,
        "granted": status::granted(settings),
        "declined": [],
        "warnings": warnings.iter().map(|warning| sentences::warning(name, warning)).collect::<Value>(),
        "edit": edit,
    })
}
