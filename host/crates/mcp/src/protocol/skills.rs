//! The Skills extension, beside `skills/list`. A skill's files are ordinary resources.

use super::jsonrpc::Body;
use super::{Error, Request, lists};
use serde_json::json;
use std::collections::BTreeMap;
use toolbay_core::catalog::Section;
use toolbay_core::text::quoted;

pub async fn get(request: &Request) -> Result<Body, Error> {
    let uri = request.required("uri", &request.params.uri)?;
    let catalog = request.service().catalog.with(|catalog| catalog.skills.contains_key(uri)).await;
    let entry = catalog.skills.get(uri).filter(|entry| entry.is_listed_to(&request.link.caller, Section::Skills));
    let entry = entry.ok_or_else(|| Error::invalid_params(format!("Unknown skill: {}", quoted(uri))))?;
    let mut body = Body::from(json!({ "skill": entry.plugin.definition(Section::Skills, entry.index) }));
    lists::add_cache_hint(request, &mut body.members, entry.plugin.config.manifest.list_cache);
    Ok(body)
}

/// The files and folders directly in a folder of a skill.
pub async fn read_directory(request: &Request) -> Result<Body, Error> {
    let uri = request.required("uri", &request.params.uri)?;
    let catalog = request.service().catalog.to_list().await;
    let folder = format!("{}/", uri.strip_suffix('/').unwrap_or(uri));
    let mut children = BTreeMap::new();
    let skills = catalog.skills.values().filter(|entry| entry.is_listed_to(&request.link.caller, Section::Skills));
    for file in skills.flat_map(|entry| &entry.plugin.skills[entry.index].files) {
        let Some(rest) = file.strip_prefix(&folder).filter(|_| folder.len() > "skill://".len()) else { continue };
        let (key, definition) = match rest.split_once('/') {
            Some((name, _)) => {
                let uri = &file[..folder.len() + name.len()];
                (uri, json!({ "uri": uri, "name": name, "mimeType": "inode/directory" }))
            }
            None => (
                file.as_str(),
                json!(
                    catalog.resources.get(file).map(|entry| entry.plugin.definition(Section::Resources, entry.index))
                ),
            ),
        };
        children.insert(key, definition.to_string());
    }
    if children.is_empty() {
        return Err(Error::invalid_params(format!("{} is not a folder of a skill", quoted(uri))));
    }
    let children = children.into_iter().map(|(key, text)| (key.into(), text.into())).collect();
    lists::page(request, "resources", &[children], |_| true, catalog.cache_hint(Section::Skills))
}
