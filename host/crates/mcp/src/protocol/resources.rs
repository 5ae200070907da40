//! `resources/read`.

use super::jsonrpc::Body;
use super::{Error, Request, codec, failures, lists, max_chars};
use serde_json::json;
use std::sync::Arc;
use toolbay_core::calls::{Target, Unknown};
use toolbay_core::catalog::STATUS_URI;
use toolbay_core::model::{CacheHint, Contents, Definition, Object, Output, Payload, ReadResult, object};
use toolbay_core::text::quoted;

const STATUS_TYPE: &str = "application/json";

pub fn status_definition() -> Definition {
    Definition(object(json!({
        "uri": STATUS_URI,
        "name": "plugins",
        "description": "The plugins that this server has loaded, and what is wrong with any that it has not.",
        "mimeType": STATUS_TYPE,
    })))
}

pub fn not_found(request: &Request, uri: &str, unknown: Unknown) -> Error {
    let catalog = request.service().catalog.now();
    let is_seen = |plugin: &Arc<str>| catalog.shows_plugin_to(&request.link.caller, plugin);
    let message = match unknown {
        Unknown::Disputed(plugins) if plugins.iter().all(is_seen) => format!(
            "{} is not served, as {} each offer it; the operator can settle that with `keeps`",
            quoted(uri),
            plugins.join(" and ")
        ),
        _ => format!("Resource not found: {}", quoted(uri)),
    };
    Error::not_found(request.revision, uri, message)
}

pub async fn read(request: &Arc<Request>) -> Result<Body, Error> {
    let uri = request.required("uri", &request.params.uri)?;
    if uri == STATUS_URI {
        return Ok(write(request, read_status(request).await).into());
    }
    let finished = request.call(Target::Resource { uri }).await.map_err(|unknown| not_found(request, uri, unknown))?;
    failures::body(request, uri, finished, |entry, output| {
        let mut result = match output {
            Output::Read(result) if !result.contents.is_empty() => result,
            _ => return Err(not_found(request, uri, Unknown::NotOffered)),
        };
        // A skill's file has a digest, so no budget cuts it.
        let resource = entry.plugin.resources.get(entry.index).filter(|resource| resource.definition.key() == uri);
        let is_skills_file = resource.is_some_and(|resource| resource.stored.is_some());
        if let Some(budget) = request.link.view.max_chars.filter(|_| !is_skills_file) {
            max_chars::fit_contents(&mut result.contents, budget);
        }
        // What was read with a user's answers is not for a cache to give out without them.
        if request.params.request_state.is_some() || request.params.input_responses.is_some() {
            result.cache = CacheHint::default();
        }
        Ok(write(request, result))
    })
}

async fn read_status(request: &Request) -> ReadResult {
    let overview = json!(request.service().catalog.to_list().await.overview_for(&request.link.caller));
    let contents = Contents {
        uri: STATUS_URI.into(),
        mime_type: Some(STATUS_TYPE.into()),
        payload: Payload::Text(format!("{overview:#}")),
        extra: Object::new(),
    };
    ReadResult { contents: vec![contents], cache: CacheHint::default(), extra: Object::new() }
}

fn write(request: &Request, result: ReadResult) -> Object {
    let mut members = result.extra;
    members.insert("contents".into(), result.contents.into_iter().map(codec::contents).collect());
    lists::add_cache_hint(request, &mut members, result.cache);
    members
}
