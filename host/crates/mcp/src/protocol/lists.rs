//! The lists, in pages. A cursor names the last item seen, so any replica can go on from it.

use super::jsonrpc::Body;
use super::{Error, Request, codec, resources, tool_search};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;
use std::sync::Arc;
use toolbay_core::catalog::{CALL_TOOL, Rendered, SEARCH_TOOLS, Section};
use toolbay_core::model::{CacheHint, Definition, Object};
use toolbay_core::settings::ToolSearch;

pub fn add_cache_hint(request: &Request, members: &mut Object, hint: CacheHint) {
    if request.revision.is_modern() {
        // What was given for a token is not for a shared cache to give without one.
        let public = hint.for_everyone && request.link.caller.scopes.is_none();
        members.insert("ttlMs".into(), hint.ttl_ms.into());
        members.insert("cacheScope".into(), if public { "public" } else { "private" }.into());
    }
}

/// The key after which the page begins, if it is not the first.
fn cursor(request: &Request) -> Result<Option<String>, Error> {
    let Some(cursor) = &request.params.cursor else { return Ok(None) };
    let text = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let key = text.as_deref().and_then(|text| text.strip_prefix(&request.method)?.strip_prefix(' '));
    key.map(|key| Some(key.into()))
        .ok_or_else(|| Error::invalid_params("The cursor is not one that this list gave out"))
}

/// One page of the items that are `shown`, under the member `name`. Each part of the list is in order,
/// and where two have one key, the earlier part's item stands.
pub fn page(
    request: &Request,
    name: &str,
    parts: &[Rendered],
    shown: impl Fn(&str) -> bool,
    hint: CacheHint,
) -> Result<Body, Error> {
    let size = request.service().settings.page_size;
    let after = cursor(request)?;
    let mut items = Vec::new();
    for part in parts {
        let start = after.as_ref().map_or(0, |after| part.partition_point(|(key, _)| key <= after));
        items.extend(part[start..].iter().filter(|(key, _)| shown(key)).take(size + 1));
    }
    items.sort_by_key(|(key, _)| key);
    items.dedup_by_key(|(key, _)| key);
    let mut members = Object::new();
    if items.len() > size {
        items.truncate(size);
        let cursor = format!("{} {}", request.method, items[size - 1].0);
        members.insert("nextCursor".into(), BASE64_URL_SAFE_NO_PAD.encode(cursor).into());
    }
    add_cache_hint(request, &mut members, hint);
    let texts: Vec<&str> = items.iter().map(|(_, text)| &**text).collect();
    Ok(Body { rendered: format!("\"{name}\":[{}]", texts.join(",")), ..members.into() })
}

pub async fn list(request: &Arc<Request>, section: Section) -> Result<Body, Error> {
    let service = request.service();
    let view = &request.link.view;
    let catalog = service.catalog.to_list().await;
    let render = |key: &str, definition: &Definition| {
        Value::from(codec::definition(request.revision, section, key, definition)).to_string()
    };
    let of_host = |definition: Definition| -> Rendered {
        [(definition.key().into(), render(definition.key(), &definition).into())].into()
    };
    let mut hint = catalog.cache_hint(section);
    let mut parts = vec![catalog.rendered(section, request.revision.name(), render)];
    let name = match section {
        Section::Tools => {
            if view.search != ToolSearch::Off {
                parts.extend(tool_search::definitions().map(of_host));
            }
            "tools"
        }
        Section::Prompts => "prompts",
        Section::Templates => "resourceTemplates",
        Section::Skills => "skills",
        Section::Resources => {
            parts.push(of_host(resources::status_definition()));
            if catalog.templates.values().any(|entry| entry.plugin.templates[entry.index].listable) {
                parts.push(service.listings.get(request, &catalog).await);
                // A template's own listing may differ by caller and from moment to moment.
                hint = CacheHint::default();
            }
            "resources"
        }
    };
    let is_shown_tool =
        |key: &str| matches!(key, SEARCH_TOOLS | CALL_TOOL) || view.search != ToolSearch::Only && view.shows(key);
    let is_shown = |key: &str| {
        (section != Section::Tools || is_shown_tool(key)) && catalog.lists_to(&request.link.caller, section, key)
    };
    page(request, name, &parts, is_shown, hint)
}
