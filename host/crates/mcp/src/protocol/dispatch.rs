//! From a method to its handler, and the methods that are about the server itself.

use super::jsonrpc::Body;
use super::{Error, Request, Revision, completion, lists, prompts, resources, skills, subscriptions, tasks, tools};
use crate::Service;
use serde_json::{Value, json};
use std::sync::Arc;
use toolbay_core::catalog::Section;
use toolbay_core::model::{CacheHint, Level, Object, TASKS_EXTENSION, object};

const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";

pub async fn dispatch(request: &Arc<Request>) -> Result<Body, Error> {
    match request.method.as_str() {
        "tools/call" => tools::call(request).await,
        // Boxed, so that a call's future is not as large as the largest of these.
        _ => Box::pin(other(request)).await,
    }
}

async fn other(request: &Arc<Request>) -> Result<Body, Error> {
    const MODERN: bool = true;
    const LEGACY: bool = false;
    match (request.method.as_str(), request.revision.is_modern()) {
        ("tools/list", _) => lists::list(request, Section::Tools).await,
        ("prompts/list", _) => lists::list(request, Section::Prompts).await,
        ("resources/list", _) => lists::list(request, Section::Resources).await,
        ("resources/templates/list", _) => lists::list(request, Section::Templates).await,
        ("skills/list", _) => lists::list(request, Section::Skills).await,
        ("skills/get", _) => skills::get(request).await,
        ("resources/directory/read", _) => skills::read_directory(request).await,
        ("resources/read", _) => resources::read(request).await,
        ("prompts/get", _) => prompts::get(request).await,
        ("completion/complete", _) => completion::complete(request).await,
        ("server/discover", MODERN) | ("initialize", LEGACY) => Ok(greet(request).await),
        ("subscriptions/listen", MODERN) => subscriptions::listen(request).await,
        ("tasks/get", MODERN) => tasks::get(request).await,
        ("tasks/update", MODERN) => tasks::update(request).await,
        ("tasks/cancel", MODERN) => tasks::cancel(request).await,
        ("resources/subscribe", LEGACY) => subscriptions::subscribe(request, true),
        ("resources/unsubscribe", LEGACY) => subscriptions::subscribe(request, false),
        ("logging/setLevel", LEGACY) => set_level(request),
        ("ping", LEGACY) => Ok(Body::default()),
        (method, _) => {
            let message =
                format!("{} is not a method of MCP {}", toolbay_core::text::quoted(method), request.revision.name());
            Err(Error::new(Error::METHOD_NOT_FOUND, message))
        }
    }
}

fn server_info(service: &Service) -> Value {
    json!({ "name": service.settings.name, "version": env!("CARGO_PKG_VERSION") })
}

/// What every modern result has. Most results get it as text that was written once.
pub fn modern_members<'a>(service: &'a Service, members: &mut Object) -> &'a str {
    if members.contains_key("resultType") || members.contains_key("_meta") {
        members.entry("resultType").or_insert("complete".into());
        members.entry("_meta").or_insert(json!({}))[SERVER_INFO] = server_info(service);
        return "";
    }
    service
        .signature
        .get_or_init(|| format!(r#""resultType":"complete","_meta":{}"#, json!({ SERVER_INFO: server_info(service) })))
}

/// Every capability is declared whatever is loaded, since the first plugin may come later.
async fn greet(request: &Request) -> Body {
    let service = request.service();
    let revision = request.revision;
    // Without a session, a legacy client has no way to hear of changes.
    let notifies = revision.is_modern() || request.link.session.is_some();
    let mut capabilities = json!({
        "tools": { "listChanged": notifies },
        "prompts": { "listChanged": notifies },
        "resources": { "listChanged": notifies, "subscribe": notifies },
        "logging": {},
        "completions": {},
    });
    if revision >= Revision::November2025 {
        capabilities["extensions"] = json!({
            "io.modelcontextprotocol/skills": { "directoryRead": true },
            "io.modelcontextprotocol/ui": { "mimeTypes": ["text/html;profile=mcp-app"] },
        });
    }
    let mut members = if revision.is_modern() {
        capabilities["extensions"][TASKS_EXTENSION] = json!({});
        object(json!({ "supportedVersions": Revision::ALL.map(Revision::name), "capabilities": capabilities }))
    } else {
        object(
            json!({ "protocolVersion": revision.name(), "capabilities": capabilities, "serverInfo": server_info(service) }),
        )
    };
    if let Some(instructions) = service.catalog.to_greet().await.instructions(&service.settings, &request.link.caller) {
        members.insert("instructions".into(), instructions.into());
    }
    lists::add_cache_hint(request, &mut members, CacheHint::default());
    members.into()
}

fn set_level(request: &Request) -> Result<Body, Error> {
    #[derive(serde::Deserialize)]
    struct SetLevel {
        level: Level,
    }
    let SetLevel { level } = request.param()?;
    if let Some(session) = &request.link.session {
        session.set_level(level);
    }
    Ok(Body::default())
}
