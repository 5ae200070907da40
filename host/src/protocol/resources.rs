//! Reading resources, and the listings of templates.

use super::jsonrpc::Body;
use super::run::Job;
use super::{Error, Request, budget, codec, lists};
use crate::catalog::{Catalog, STATUS_URI, Target, Unserved};
use crate::model::{CacheHint, Contents, Definition, Object, Operation, Output, Payload, ReadResult, object};
use crate::text::quoted;
use futures_util::StreamExt;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;

/// How long the list of resources waits for templates' own listings, so that one slow plugin does
/// not keep it from the client.
const LISTING_TIME: Duration = Duration::from_secs(3);

const MOST_LISTED: usize = 50_000;

pub fn status_definition() -> Definition {
    Definition(object(json!({
        "uri": STATUS_URI,
        "name": "plugins",
        "description": "The plugins that this server has loaded, and what is wrong with any that it has not.",
        "mimeType": "application/json",
    })))
}

/// The resources that templates list. A listing that fails is left out, and logged.
pub async fn enumerate(request: &Arc<Request>, catalog: &Arc<Catalog>) -> Vec<Definition> {
    let mut listings = Vec::new();
    for (template, entry) in &catalog.templates {
        let plugin = &entry.plugin;
        if plugin.templates[entry.index].listable && request.link.caller.has_scopes(&plugin.guest.settings.scopes) {
            listings.push(async move {
                let listed =
                    Job::new(request, plugin, Operation::Enumerate { template: template.clone() }).run_once().await;
                let Ok(Output::Resources(mut listed)) = listed else { return Vec::new() };
                listed.truncate(MOST_LISTED);
                let (catalog, plugin) = (catalog.clone(), plugin.clone());
                let is_its_own = move |resource: &Definition| {
                    catalog.resolve(resource.key()).is_ok_and(|target| Arc::ptr_eq(&target.entry.plugin, &plugin))
                };
                // Matching many long URIs takes a while.
                let deadline = std::time::Instant::now() + LISTING_TIME;
                let own = move || {
                    listed.into_iter().take_while(|_| std::time::Instant::now() < deadline).filter(is_its_own).collect()
                };
                tokio::task::spawn_blocking(own).await.unwrap_or_default()
            });
        }
    }
    let count = listings.len();
    let listed = futures_util::stream::iter(listings).buffer_unordered(32).take_until(tokio::time::sleep(LISTING_TIME));
    let listed: Vec<Vec<Definition>> = listed.collect().await;
    if listed.len() < count {
        tracing::warn!("{} templates did not list their resources in {LISTING_TIME:?}", count - listed.len());
    }
    listed.into_iter().flatten().collect()
}

pub async fn resolve(request: &Request, uri: &str) -> Result<Target, Error> {
    let catalog = request.host().catalog_with(|catalog| catalog.resolve(uri).is_ok()).await;
    catalog.resolve(uri).map_err(|unserved| {
        let message = match unserved {
            Unserved::Unknown => format!("Resource not found: {}", quoted(uri)),
            Unserved::Disputed(plugins) => format!(
                "{} is not served, as {} all offer it; the operator can settle that with `keeps`",
                quoted(uri),
                plugins.join(" and ")
            ),
        };
        Error::not_found(request.revision, uri, message)
    })
}

fn from_host(definition: &Definition, payload: Payload, cache: CacheHint) -> ReadResult {
    let contents = Contents {
        uri: definition.key().into(),
        mime_type: Some(definition.text("mimeType").into()),
        payload,
        extra: Object::new(),
    };
    ReadResult { contents: vec![contents], cache, extra: Object::new() }
}

pub async fn read(request: &Arc<Request>) -> Result<Body, Error> {
    let uri = request.required("uri", &request.params.uri)?;
    if uri == STATUS_URI {
        let overview = json!(request.host().catalog_to_list().await.overview(false));
        return Ok(write(
            request,
            from_host(&status_definition(), Payload::Text(format!("{overview:#}")), CacheHint::default()),
        ));
    }
    let target = resolve(request, uri).await?;
    let (plugin, template) = (&target.entry.plugin, target.variables.is_some().then(|| target.key().into()));
    let variables = Value::from(target.variables.clone().unwrap_or_default()).to_string();
    let job = Job::new(request, plugin, Operation::Read { uri: uri.into(), template, variables });
    job.check_scopes()?;
    // A skill's file has a digest, so no budget cuts it.
    if let Some(resource) = plugin.resources.get(target.entry.index).filter(|_| target.variables.is_none())
        && let Some(payload) = resource.stored.clone()
    {
        return Ok(write(request, from_host(&resource.definition, payload, plugin.guest.manifest.list_cache)));
    }
    match job.finish().await? {
        Ok(Output::Read(mut result)) if !result.contents.is_empty() => {
            request
                .link
                .view
                .max_chars
                .into_iter()
                .for_each(|budget| budget::fit_contents(&mut result.contents, budget));
            if request.params.request_state.is_some() || request.params.input_responses.is_some() {
                result.cache = CacheHint::default();
            }
            Ok(write(request, result))
        }
        Ok(_) => Err(Error::not_found(request.revision, uri, format!("Resource not found: {}", quoted(uri)))),
        Err(input_required) => Ok(input_required),
    }
}

fn write(request: &Request, result: ReadResult) -> Body {
    let mut members = result.extra;
    members.insert("contents".into(), result.contents.into_iter().map(codec::contents).collect());
    lists::add_cache_hint(request, &mut members, result.cache);
    members.into()
}
