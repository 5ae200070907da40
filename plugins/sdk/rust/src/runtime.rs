//! The component's exports, which route each call to the author's function.

use crate::bindings::exports::toolbay::plugin::{completion, dynamic, manifest, prompts, resources, tools};
use crate::bindings::toolbay::plugin::types::{ErrorKind, Failure, ResourceDefinition};
use crate::error::Cause;
use crate::{
    Changes, Contents, Error, Manifest, Message, Others, Prompt, Resource, Result, Tool, ToolResult, Value, ask,
};
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

/// One annotated function. Definitions are built on demand, so that a call pays for none.
pub enum Item {
    Tool { name: &'static str, define: fn() -> Tool, call: fn(&str) -> Result<ToolResult> },
    Resource { uri: &'static str, define: fn() -> Resource, read: fn(&str) -> Result<Vec<Contents>> },
    Prompt { name: &'static str, define: fn() -> Prompt, get: fn(&str) -> Result<Vec<Message>> },
    Completer { of: &'static Item, argument: &'static str, complete: fn(&str, &Others) -> Result<Vec<String>> },
}

/// All that `export!` was given.
pub struct Parts {
    pub version: &'static str,
    pub items: &'static [Item],
    pub manifest: Option<fn(Manifest) -> Manifest>,
    pub dynamic: Option<fn() -> Result<Changes>>,
    pub other_tool: Other<ToolResult>,
    pub other_resource: Other<Vec<Contents>>,
    pub other_prompt: Other<Vec<Message>>,
}

/// The hook for what no function is named for.
type Other<T> = Option<fn(&str, Value) -> Result<T>>;

impl Parts {
    pub const EMPTY: Self = Self {
        version: "",
        items: &[],
        manifest: None,
        dynamic: None,
        other_tool: None,
        other_resource: None,
        other_prompt: None,
    };
}

/// Whether a plugin has an item of this kind. It is known while compiling, so the code that serves
/// the other kinds is left out of the component.
macro_rules! has {
    ($plugin:ty, $kind:ident) => {
        const {
            let mut items = <$plugin>::PARTS.items;
            while let [first, rest @ ..] = items
                && !matches!(first, Item::$kind { .. })
            {
                items = rest;
            }
            !items.is_empty()
        }
    };
}

fn not_found(name: &str) -> Failure {
    Failure { kind: ErrorKind::NotFound, message: format!("no function serves {name}"), data: None }
}

#[inline(always)]
fn call_other<T>(hook: Other<T>, name: &str, json: &str) -> Result<T> {
    hook.ok_or_else(|| Error::not_found(not_found(name).message))?(name, arguments(json)?)
}

pub trait Plugin: 'static {
    const PARTS: Parts;
}

pub struct Exports<P>(PhantomData<P>);

pub fn arguments<T: DeserializeOwned>(json: &str) -> Result<T> {
    crate::json::read(json).map_err(|error| Error::invalid(format!("Invalid arguments: {error}")))
}

impl<P: Plugin> manifest::Guest for Exports<P> {
    fn describe() -> manifest::PluginManifest {
        let empty = Manifest::new(P::PARTS.version);
        let mut manifest = match P::PARTS.manifest {
            Some(add_to) => add_to(empty).into_wit(),
            None => empty.without_additions(),
        };
        for item in P::PARTS.items {
            match item {
                Item::Tool { define, .. } => define().add_to(&mut manifest.offer),
                Item::Resource { define, .. } if has!(P, Resource) => define().add_to(&mut manifest.offer),
                Item::Prompt { define, .. } if has!(P, Prompt) => define().add_to(&mut manifest.offer),
                _ => {}
            }
        }
        manifest
    }
}

impl<P: Plugin> tools::Guest for Exports<P> {
    fn call(wanted: String, json: String) -> Result<tools::ToolResult, tools::Interruption> {
        let run = || {
            for item in P::PARTS.items {
                match item {
                    Item::Tool { name, call, .. } if *name == wanted => return call(&json),
                    _ => {}
                }
            }
            call_other(P::PARTS.other_tool, &wanted, &json)
        };
        ask::round(|| match run() {
            Err(Error(Cause::Failed(_, message))) => Ok(ToolResult::error(message).into_wit()),
            result => result.map(ToolResult::into_wit),
        })
    }
}

type Reader = fn(&str) -> Result<Vec<Contents>>;

fn resource<P: Plugin>(wanted: &str) -> Option<(Resource, Reader)> {
    P::PARTS.items.iter().find_map(|item| match item {
        Item::Resource { uri, define, read } if *uri == wanted => Some((define(), *read)),
        _ => None,
    })
}

impl<P: Plugin> resources::Guest for Exports<P> {
    fn read(
        uri: String,
        template: Option<String>,
        variables: String,
    ) -> Result<resources::ReadResult, resources::Interruption> {
        if !has!(P, Resource) && P::PARTS.other_resource.is_none() {
            return Err(resources::Interruption::Fail(not_found(&uri)));
        }
        ask::round(|| {
            let all = match resource::<P>(template.as_ref().unwrap_or(&uri)) {
                Some((definition, read)) => {
                    let mut all = read(&variables)?;
                    for contents in &mut all {
                        contents.mime_type = contents.mime_type.take().or(definition.mime_type.clone());
                        contents.extra.inherit_meta(&definition.common.extra);
                    }
                    all
                }
                None => call_other(P::PARTS.other_resource, &uri, &variables)?,
            };
            let hints = all.iter().map(|contents| contents.cache);
            let cache = hints.min_by_key(|hint| hint.map(|hint| (hint.for_everyone, hint.ttl_ms))).flatten();
            let contents = all.into_iter().map(|contents| contents.at(&uri)).collect();
            Ok(resources::ReadResult { contents, cache, extra: None })
        })
    }

    fn enumerate(template: String) -> Result<Vec<ResourceDefinition>, Failure> {
        if !has!(P, Resource) {
            return Ok(Vec::new());
        }
        let list = resource::<P>(&template).and_then(|(definition, _)| definition.list);
        let listed = list.map_or(Ok(Vec::new()), |list| list()).map_err(Error::into_failure)?;
        Ok(listed.into_iter().map(Resource::into_definition).collect())
    }
}

impl<P: Plugin> prompts::Guest for Exports<P> {
    fn get(wanted: String, json: String) -> Result<prompts::PromptResult, prompts::Interruption> {
        if !has!(P, Prompt) && P::PARTS.other_prompt.is_none() {
            return Err(prompts::Interruption::Fail(not_found(&wanted)));
        }
        let get = P::PARTS.items.iter().find_map(|item| match item {
            Item::Prompt { name, get, .. } if *name == wanted => Some(get),
            _ => None,
        });
        ask::round(|| {
            let messages = match get {
                Some(get) => get(&json)?,
                None => call_other(P::PARTS.other_prompt, &wanted, &json)?,
            };
            let messages = messages.into_iter().map(|message| message.0).collect();
            Ok(prompts::PromptResult { description: None, messages, extra: None })
        })
    }
}

impl<P: Plugin> completion::Guest for Exports<P> {
    fn complete(
        target: completion::Target,
        wanted: String,
        typed: String,
        others: String,
    ) -> Result<completion::Suggestions, Failure> {
        if !has!(P, Completer) {
            return Ok(completion::Suggestions { values: Vec::new(), total: None });
        }
        let is_target = |item: &Item| match (item, &target) {
            (Item::Prompt { name, .. }, completion::Target::Prompt(wanted)) => name == wanted,
            (Item::Resource { uri, .. }, completion::Target::Template(wanted)) => uri == wanted,
            _ => false,
        };
        let values = P::PARTS.items.iter().find_map(|item| match item {
            Item::Completer { of, argument, complete } if *argument == wanted && is_target(of) => {
                Some(arguments(&others).and_then(|others| complete(&typed, &others)))
            }
            _ => None,
        });
        let values = values.transpose().map_err(Error::into_failure)?.unwrap_or_default();
        Ok(completion::Suggestions { values, total: None })
    }
}

impl<P: Plugin> dynamic::Guest for Exports<P> {
    fn current() -> Result<dynamic::Changes, Failure> {
        P::PARTS
            .dynamic
            .map_or_else(|| Ok(Changes::default()), |current| current())
            .map(|changes| changes.0)
            .map_err(Error::into_failure)
    }
}
