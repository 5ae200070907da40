//! Who serves which URI.

use super::template::UriTemplate;
use super::{Entry, Plugin, Section};
use crate::model::Object;
use std::collections::btree_map::Entry::Vacant;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

#[derive(Default)]
pub struct Uris {
    exact: HashMap<String, Vec<Entry>>,
    /// By scheme. Those whose scheme is a variable are under the empty one.
    templates: HashMap<String, Vec<Entry>>,
    /// What is kept for plugins that are not serving.
    reserved: Vec<UriTemplate>,
}

pub struct Target {
    pub entry: Entry,
    /// Present if the entry is a template.
    pub variables: Option<Object>,
}

pub enum Unserved {
    Unknown,
    Disputed(Vec<Arc<str>>),
}

fn scheme(uri: &str) -> &str {
    uri.split_once(':').map(|(scheme, _)| scheme).filter(|scheme| !scheme.contains('{')).unwrap_or_default()
}

impl Target {
    /// The URI or the template, as the author wrote it.
    pub fn key(&self) -> &str {
        let section = if self.variables.is_some() { Section::Templates } else { Section::Resources };
        self.entry.plugin.definition(section, self.entry.index).key()
    }
}

/// The only claimant, or else the only one that keeps it.
fn settle<T>(mut claims: Vec<T>, keeps: impl Fn(&T) -> bool) -> Result<T, Vec<T>> {
    if claims.len() > 1 && claims.iter().filter(|claim| keeps(claim)).count() == 1 {
        claims.retain(keeps);
    }
    <[T; 1]>::try_from(claims).map(|[only]| only)
}

impl Uris {
    pub fn new<'a>(plugins: &[Arc<Plugin>], reserved: impl Iterator<Item = &'a str>) -> Self {
        let mut uris =
            Self { reserved: reserved.filter_map(|kept| UriTemplate::parse(kept).ok()).collect(), ..Self::default() };
        for plugin in plugins {
            let entry = |index| Entry { plugin: plugin.clone(), index };
            for (index, resource) in plugin.definitions(Section::Resources).enumerate() {
                uris.exact.entry(resource.key().into()).or_default().push(entry(index));
            }
            for (index, template) in plugin.definitions(Section::Templates).enumerate() {
                uris.templates.entry(scheme(template.key()).into()).or_default().push(entry(index));
            }
        }
        uris
    }

    pub fn resolve(&self, uri: &str) -> Result<Target, Unserved> {
        if scheme(uri).eq_ignore_ascii_case("toolbay")
            || scheme(uri).is_empty()
            || self.reserved.iter().any(|kept| kept.matches(uri).is_some())
        {
            return Err(Unserved::Unknown);
        }
        // Within a plugin the first claim wins, which puts an exact URI before any template.
        let exact = self.exact.get(uri).into_iter().flatten();
        let mut claims: BTreeMap<_, _> =
            exact.map(|entry| (&entry.plugin.guest.name, Target { entry: entry.clone(), variables: None })).collect();
        for entry in [scheme(uri), ""].into_iter().filter_map(|scheme| self.templates.get(scheme)).flatten() {
            if let Vacant(claim) = claims.entry(&entry.plugin.guest.name)
                && let variables @ Some(_) = entry.plugin.templates[entry.index].matcher.matches(uri)
            {
                claim.insert(Target { entry: entry.clone(), variables });
            }
        }
        // A hidden or ungranted resource stays so where a template of its plugin matches it too.
        claims.retain(|_, target| {
            let settings = &target.entry.plugin.guest.settings;
            super::apps::may_serve(settings, uri) && !settings.hide.iter().any(|hidden| hidden == uri)
        });
        let keeps = |target: &Target| target.entry.plugin.keeps(uri) || target.entry.plugin.keeps(target.key());
        settle(claims.into_values().collect(), keeps).map_err(|claims| match claims.is_empty() {
            true => Unserved::Unknown,
            false => Unserved::Disputed(claims.iter().map(|target| target.entry.plugin.guest.name.clone()).collect()),
        })
    }

    pub fn resources(&self) -> BTreeMap<String, Entry> {
        let served = self.exact.keys().filter_map(|uri| Some((uri, self.resolve(uri).ok()?)));
        served
            .filter(|(_, target)| target.variables.is_none())
            .map(|(uri, target)| (uri.clone(), target.entry))
            .collect()
    }

    pub fn templates(&self) -> BTreeMap<String, Entry> {
        let mut claims = BTreeMap::<&str, Vec<&Entry>>::new();
        for entry in self.templates.values().flatten() {
            claims.entry(entry.plugin.definition(Section::Templates, entry.index).key()).or_default().push(entry);
        }
        let settled = claims.into_iter().filter_map(|(template, claims)| {
            Some((template.into(), settle(claims, |entry| entry.plugin.keeps(template)).ok()?.clone()))
        });
        settled.collect()
    }
}
