//! What the page shows of the plugins, and of the calls that wait.

use super::Console;
use super::reply::Reply;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use toolbay_core::admin::ApprovalRule;
use toolbay_core::approvals::{self, Request};
use toolbay_core::catalog::Catalog;
use toolbay_core::catalog::status::{self, PluginOverview};
use toolbay_core::config::PluginConfig;
use toolbay_core::model::{Definition, object};
use toolbay_core::policy;
use toolbay_core::settings::PluginSettings;

const ARGUMENTS_OF_A_CALLER: usize = 256 << 10;

/// The overview of the last catalog. Making one reads files, and the page asks every second.
#[derive(Default)]
pub struct Remembered(Mutex<Option<(Weak<Catalog>, Value)>>);

impl Remembered {
    pub fn forget(&self) {
        self.0.lock().take();
    }
}

pub async fn state(console: &Arc<Console>) -> Reply {
    let own = console.clone();
    let mut state = tokio::task::spawn_blocking(move || overview(&own)).await.map_err(anyhow::Error::from)?;
    let (shown, problem) = match console.host.approvals.waiting().await {
        Ok(waiting) => {
            let shown = first_of_each_caller(&waiting);
            let left_out = waiting.len() - shown.len();
            let problem = format!("{left_out} more wait, with large arguments. They appear as these are decided.");
            (shown, (left_out > 0).then_some(problem))
        }
        Err(error) => (Vec::new(), Some(format!("{:#}", error.into_cause()))),
    };
    state["approvals"] = shown.into();
    state["approvals_problem"] = problem.into();
    Ok(state)
}

/// The page asks every second, so it gets only so many bytes of each caller's arguments, oldest first.
fn first_of_each_caller(waiting: &[Request]) -> Vec<Value> {
    let mut bytes_by_caller = BTreeMap::<&str, usize>::new();
    let mut shown = Vec::new();
    for request in waiting {
        let bytes = bytes_by_caller.entry(&request.caller).or_default();
        if *bytes < ARGUMENTS_OF_A_CALLER {
            let approval = approval(request);
            *bytes += approval["arguments_text"].as_str().map_or(0, str::len);
            shown.push(approval);
        }
    }
    shown
}

fn approval(Request { id, plugin, tool, caller, digest, time, expires, arguments, .. }: &Request) -> Value {
    json!({
        "id": id,
        "plugin": plugin,
        "digest": digest,
        "tool": tool,
        "caller": caller,
        "time": time,
        "expires": expires,
        "arguments_text": approvals::shown(arguments.get()),
    })
}

fn overview(console: &Console) -> Value {
    let host = &console.host;
    let catalog = host.catalog.now().clone();
    if let Some((of, overview)) = &*console.overview.0.lock()
        && of.as_ptr() == Arc::as_ptr(&catalog)
    {
        return overview.clone();
    }
    let settings = host.settings.current();
    let status::Overview { plugins, settings_problem } = catalog.overview(true);
    let history = &host.server.history;
    let overview = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "folder": host.paths.plugins.to_string_lossy(),
        "settings_file": host.paths.settings.to_string_lossy(),
        "settings_problem": settings_problem,
        "history": { "enabled": history.enabled, "arguments": history.arguments, "results": history.results },
        "plugins": plugins.iter().map(|one| plugin(console, one, &settings.of(&one.name))).collect::<Value>(),
    });
    *console.overview.0.lock() = Some((Arc::downgrade(&catalog), overview.clone()));
    overview
}

/// A plugin that is down has grants and guards too, which only its settings tell.
fn plugin(console: &Console, overview: &PluginOverview, settings: &PluginSettings) -> Value {
    let has_update = overview.problem.is_some() && console.admin.has_update(&overview.name);
    let mut members = object(json!(overview));
    members.extend(object(json!({
        "granted": overview.granted.clone().unwrap_or_else(|| status::granted(settings)),
        "pinned": settings.digest.is_some(),
        "source": settings.source,
        "scopes": settings.scopes,
        "approve": ApprovalRule::from(&settings.approve),
        "approver": settings.approver,
        "has_update": has_update,
        "can_roll_back": has_update || console.admin.has_earlier_version(&overview.name),
    })));
    members.into()
}

/// A plugin's tools, with those that are hidden. For one that is down, they are those that it last offered.
pub fn tools(console: &Console, name: &str) -> Reply {
    let host = &console.host;
    let catalog = host.catalog.now();
    let serving = catalog.plugins.get(name).map(|plugin| (plugin.config.digest, plugin.config.manifest.clone()));
    let is_down = serving.is_none();
    let last_accepted = || host.intake.accepted.record(name).map(|record| (record.digest, record.manifest));
    let Some((digest, manifest)) = serving.or_else(last_accepted) else { return Ok(json!({ "tools": [] })) };
    let config = PluginConfig::detached(name, digest, manifest, host.settings.current().of(name));

    let mut tools = BTreeMap::new();
    for definition in config.manifest.offer.tools.iter().map(|tool| &tool.definition) {
        if is_down || policy::hides(&config.settings, definition.key()) {
            tools.insert(definition.key(), tool(&config, definition, None));
        }
    }
    for (listed_as, entry) in catalog.tools.iter().filter(|(_, entry)| *entry.plugin.config.name == *name) {
        let definition = &entry.tool().definition;
        tools.insert(definition.key(), tool(&config, definition, Some(listed_as)));
    }
    Ok(json!({ "tools": tools.into_values().collect::<Value>() }))
}

fn tool(config: &PluginConfig, definition: &Definition, listed_as: Option<&String>) -> Value {
    let name = definition.key();
    json!({
        "name": name,
        "listed_as": listed_as,
        "title": definition.text("title"),
        "description": definition.text("description"),
        "read_only": policy::is_read_only(definition),
        "hidden": policy::hides(&config.settings, name),
        "needs_approval": policy::needs_approval(config, definition),
        "scopes": policy::scopes_of_tool(config, name).collect::<Vec<_>>(),
        "input_schema": definition.get("inputSchema"),
    })
}
