//! A document's `servers`, as the option `base_url` and one more for each variable.

use super::Operation;
use crate::document::{Document, items, scalar};
use serde_json::Value;
use std::collections::BTreeSet;
use toolbay_core::braces;
use toolbay_core::model::{BASE_URL, OptionDefinition, Route};
use toolbay_core::settings::Origin;
use toolbay_core::text::{quoted, shortened};

const MOST_VARIABLES: usize = 32;
const MOST_OWN_ORIGINS: usize = 16;

pub struct Servers {
    /// Each URL, with its `{variables}`.
    urls: Vec<String>,
    /// The first that is absolute, with the definitions of its variables.
    chosen: Option<(String, Value)>,
}

/// One that names further variables is none, since those would not be filled in.
fn default_of(variable: &Value) -> Option<String> {
    scalar(&variable["default"]).filter(|value| value.len() <= 500 && !value.contains('{'))
}

/// A variable with no default becomes `otherwise`.
fn with_defaults(template: &str, variables: &Value, otherwise: &str) -> String {
    let mut count = 0;
    braces::fill(template, |name| {
        count += 1;
        (count <= MOST_VARIABLES).then(|| default_of(&variables[name]).unwrap_or_else(|| otherwise.into()))
    })
}

fn listed(servers: &Value) -> impl Iterator<Item = (String, Value)> {
    items(servers).filter_map(|server| {
        let url = server["url"].as_str().filter(|url| url.len() <= 2000)?.trim();
        let url = if url.starts_with("//") { format!("https:{url}") } else { url.into() };
        Some((url, server["variables"].clone()))
    })
}

/// The first that is absolute, or the same over HTTPS if that is listed too.
fn choose(servers: &[(String, Value)]) -> Option<&(String, Value)> {
    let first = servers.iter().find(|(url, variables)| {
        Origin::of(&with_defaults(url, variables, "1")).is_some_and(|origin| origin.is_exact())
    })?;
    let encrypted = first.0.replacen("http://", "https://", 1);
    servers.iter().find(|(url, _)| *url == encrypted).or(Some(first))
}

impl Servers {
    pub fn of(document: &Document) -> Self {
        let root = &document.root;
        let mut all: Vec<_> = listed(&root["servers"]).collect();
        if document.is_swagger {
            let has_https =
                root["schemes"].as_array().is_none_or(|all| all.is_empty() || all.contains(&"https".into()));
            let scheme = if has_https { "https" } else { "http" };
            let origin = root["host"].as_str().map(|host| format!("{scheme}://{host}")).unwrap_or_default();
            let path = root["basePath"].as_str().unwrap_or_default().trim_start_matches('/');
            all = vec![(shortened(&format!("{origin}/{path}"), 2000).into(), Value::Null)];
        }
        Self { chosen: choose(&all).cloned(), urls: all.into_iter().map(|(url, _)| url).collect() }
    }

    pub fn relative(&self) -> Option<String> {
        self.chosen.is_none().then(|| self.urls.first().cloned().unwrap_or("/".into()))
    }

    /// Variables come first, as `grant` asks for them before what they are part of.
    pub fn options(&self) -> Vec<OptionDefinition> {
        let mut options = Vec::new();
        let mut default = None;
        if let Some((url, variables)) = &self.chosen {
            let names: BTreeSet<_> =
                braces::names_in(url).take(MOST_VARIABLES).filter(|name| *name != BASE_URL).collect();
            options.extend(names.into_iter().map(|name| variable(name, &variables[name])));
            let own = default_of(&variables[BASE_URL]).unwrap_or_default();
            default = Some(url.replace(&format!("{{{BASE_URL}}}"), &own).trim_end_matches('/').to_owned());
        }
        let named: Vec<_> = self.urls.iter().take(8).map(|url| quoted(url)).collect();
        let named = if named.is_empty() { "no server".into() } else { named.join(", ") };
        let description = format!("The URL that each operation's path is added to. The document names {named}.");
        options.push(OptionDefinition { name: BASE_URL.into(), description, default, required: true });
        options
    }

    /// The server that an operation has in place of the document's.
    pub fn own(&self, operation: &Operation) -> Result<Option<String>, String> {
        let own: Vec<_> = listed(operation.own.get("servers").unwrap_or(&operation.shared["servers"])).collect();
        if own.iter().any(|(url, _)| self.chosen.as_ref().is_some_and(|(chosen, _)| chosen == url)) {
            return Ok(None);
        }
        let Some((url, variables)) = choose(&own) else { return Ok(None) };
        let url = with_defaults(url, variables, "{}");
        if url.contains("{}") { Err("its own server has a variable with no default".into()) } else { Ok(Some(url)) }
    }

    /// What the API asks to reach, as requests name it.
    pub fn origins<'a>(&self, routes: impl Iterator<Item = &'a Route>) -> Vec<String> {
        let usual = self.chosen.as_ref().and_then(|(url, variables)| Origin::of(&with_defaults(url, variables, "1")));
        let others = routes.filter_map(|route| Origin::of(route.server.as_ref()?));
        let others: BTreeSet<_> =
            others.filter(|origin| Some(origin) != usual.as_ref()).map(|origin| origin.to_string()).collect();
        [format!("{{{BASE_URL}}}")].into_iter().chain(others.into_iter().take(MOST_OWN_ORIGINS)).collect()
    }
}

fn variable(name: &str, definition: &Value) -> OptionDefinition {
    let said = definition["description"].as_str();
    let mut description = shortened(said.unwrap_or("A part of the server's URL."), 500).into_owned();
    let values: Vec<_> = items(&definition["enum"]).filter_map(scalar).collect();
    if !values.is_empty() {
        description += &format!(" One of: {}", shortened(&values.join(", "), 1000));
    }
    OptionDefinition { name: name.into(), description, default: default_of(definition), required: false }
}
