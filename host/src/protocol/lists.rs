//! The lists, in pages. A cursor names the last item seen, so any replica can go on from it.

use super::jsonrpc::Body;
use super::{Error, Request, codec, resources, tool_search};
use crate::catalog::Section;
use crate::model::{CacheHint, Definition, Object};
use crate::settings::ToolSearch;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

pub fn add_cache_hint(request: &Request, members: &mut Object, hint: CacheHint) {
    if request.revision.is_modern() {
        // What was given for a token is not for a shared cache to give without one.
        let public = hint.for_everyone && request.link.caller.scopes.is_none();
        members.insert("ttlMs".into(), hint.ttl_ms.into());
        members.insert("cacheScope".into(), if public { "public" } else { "private" }.into());
    }
}

/// One page of `items`, each a key and its JSON text, under the member `name`.
pub fn page(request: &Request, name: &str, items: &BTreeMap<&str, &str>, hint: CacheHint) -> Result<Body, Error> {
    let read = |cursor: &String| {
        let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
        Some(text.strip_prefix(&request.method)?.strip_prefix(' ')?.to_owned())
    };
    let bad = || Error::invalid_params("The cursor is not one that this list gave out");
    let after = request.params.cursor.as_ref().map(|cursor| read(cursor).ok_or_else(bad)).transpose()?;
    let mut rest = items.iter().skip_while(|(key, _)| after.as_deref().is_some_and(|after| **key <= after));
    let (keys, texts): (Vec<&str>, Vec<&str>) = rest.by_ref().take(request.host().settings.page_size).unzip();
    let mut body = Body { members: Object::new(), rendered: format!("\"{name}\":[{}]", texts.join(",")) };
    if let Some(last) = keys.last().filter(|_| rest.next().is_some()) {
        body.members
            .insert("nextCursor".into(), BASE64_URL_SAFE_NO_PAD.encode(format!("{} {last}", request.method)).into());
    }
    add_cache_hint(request, &mut body.members, hint);
    Ok(body)
}

pub async fn list(request: &Arc<Request>, section: Section) -> Result<Body, Error> {
    let (catalog, view) = (request.host().catalog_to_list().await, &request.link.view);
    let render = |key: &str, definition: &Definition| {
        Value::from(codec::definition(request.revision, section, key, definition)).to_string()
    };
    let mut hint = catalog.cache_hint(section);
    let (name, more) = match section {
        Section::Tools if view.search == ToolSearch::Off => ("tools", Vec::new()),
        Section::Tools => ("tools", tool_search::definitions().into()),
        Section::Prompts => ("prompts", Vec::new()),
        Section::Templates => ("resourceTemplates", Vec::new()),
        Section::Skills => ("skills", Vec::new()),
        Section::Resources => {
            let mut more = resources::enumerate(request, &catalog).await;
            // A template's own listing may differ by caller and from moment to moment.
            if catalog.templates.values().any(|entry| entry.plugin.templates[entry.index].listable) {
                hint = CacheHint::default();
            }
            more.push(resources::status_definition());
            ("resources", more)
        }
    };
    let more: Vec<_> = more.iter().map(|definition| (definition.key(), render(definition.key(), definition))).collect();
    let rendered = catalog.rendered(section, request.revision.name(), render);
    let shown = rendered
        .iter()
        .filter(|(key, _)| section != Section::Tools || view.search != ToolSearch::Only && view.shows(key));
    let items =
        more.iter().map(|(key, text)| (*key, text.as_str())).chain(shown.map(|(key, text)| (key.as_str(), &**text)));
    page(request, name, &items.collect(), hint)
}
