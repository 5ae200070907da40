//! The pieces of results: content blocks, resource contents and prompt messages.

use crate::bindings::exports::toolbay::plugin::prompts;
use crate::bindings::toolbay::plugin::types::{self, Block, CacheHint, Media, Payload};
use crate::{Resource, Value};
use std::time::Duration;

/// The members that a WIT record carries as JSON.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extra(Value);

impl Extra {
    pub fn set(&mut self, group: &str, key: &str, value: impl Into<Value>) {
        self.0[group][key] = value.into();
    }

    pub fn add_icon(&mut self, source: &str) {
        let icon = crate::json!({ "src": source });
        match &mut self.0["icons"] {
            Value::Array(icons) => icons.push(icon),
            absent => *absent = Value::Array(vec![icon]),
        }
    }

    /// Takes a definition's `_meta`, where clients read an app's settings from the contents.
    pub fn inherit_meta(&mut self, definition: &Extra) {
        for (key, value) in definition.0["_meta"].as_object().into_iter().flatten() {
            if self.0["_meta"].get(key).is_none() {
                self.set("_meta", key, value.clone());
            }
        }
    }

    pub fn into_json(self) -> Option<String> {
        (!self.0.is_null()).then(|| self.0.to_string())
    }
}

pub(crate) fn cache_hint(time: Duration, for_everyone: bool) -> CacheHint {
    CacheHint { ttl_ms: milliseconds(time), for_everyone }
}

pub(crate) fn milliseconds(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}

/// One piece of a tool's result or of a prompt.
#[derive(Clone, Debug)]
pub struct Content {
    block: Block,
    extra: Extra,
}

impl Content {
    fn new(block: Block) -> Self {
        Self { block, extra: Extra::default() }
    }

    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Block::Text(text.into()))
    }

    /// An image, from its raw bytes.
    pub fn image(data: impl Into<Vec<u8>>, mime_type: &str) -> Self {
        Self::new(Block::Image(Media { data: data.into(), mime_type: mime_type.into() }))
    }

    /// A sound, from its raw bytes.
    pub fn audio(data: impl Into<Vec<u8>>, mime_type: &str) -> Self {
        Self::new(Block::Audio(Media { data: data.into(), mime_type: mime_type.into() }))
    }

    /// A pointer to a resource that the client may read.
    pub fn link(resource: Resource) -> Self {
        Self::new(Block::Link(resource.into_definition()))
    }

    /// A resource's contents, in place.
    pub fn embedded(uri: &str, contents: Contents) -> Self {
        Self::new(Block::Embedded(contents.at(uri)))
    }

    /// Says who this is for: `"user"`, `"assistant"` or both.
    pub fn audience(mut self, roles: &[&str]) -> Self {
        self.extra.set("annotations", "audience", roles);
        self
    }

    /// Says how much this matters, from 0 to 1.
    pub fn priority(mut self, priority: f64) -> Self {
        self.extra.set("annotations", "priority", priority);
        self
    }

    /// Says when this last changed, in ISO 8601.
    pub fn last_modified(mut self, time: &str) -> Self {
        self.extra.set("annotations", "lastModified", time);
        self
    }

    /// Adds a member to `_meta`.
    pub fn meta(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.extra.set("_meta", key, value);
        self
    }

    pub(crate) fn into_wit(self) -> types::Content {
        types::Content { block: self.block, extra: self.extra.into_json() }
    }
}

impl<T: Into<String>> From<T> for Content {
    fn from(text: T) -> Self {
        Self::text(text)
    }
}

/// What a resource holds.
#[derive(Clone, Debug)]
pub struct Contents {
    payload: Payload,
    uri: Option<String>,
    pub(crate) mime_type: Option<String>,
    pub(crate) cache: Option<CacheHint>,
    pub(crate) extra: Extra,
}

impl Contents {
    fn new(payload: Payload) -> Self {
        Self { payload, uri: None, mime_type: None, cache: None, extra: Extra::default() }
    }

    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Payload::Text(text.into()))
    }

    /// Raw bytes.
    pub fn blob(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Payload::Blob(bytes.into()))
    }

    /// Gives these contents a URI other than the one that was read.
    pub fn uri(mut self, uri: impl Into<String>) -> Self {
        self.uri = Some(uri.into());
        self
    }

    /// Gives a type other than the definition's.
    pub fn mime_type(mut self, mime_type: &str) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    /// Lets the caller's client keep the contents for this long.
    pub fn cache_for(mut self, time: Duration) -> Self {
        self.cache = Some(cache_hint(time, false));
        self
    }

    /// Lets any cache keep the contents for this long, and give them to any caller.
    pub fn cache_for_everyone(mut self, time: Duration) -> Self {
        self.cache = Some(cache_hint(time, true));
        self
    }

    /// Adds a member to `_meta`.
    pub fn meta(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.extra.set("_meta", key, value);
        self
    }

    pub(crate) fn at(self, uri: &str) -> types::ResourceContents {
        types::ResourceContents {
            uri: self.uri.unwrap_or_else(|| uri.into()),
            mime_type: self.mime_type,
            payload: self.payload,
            extra: self.extra.into_json(),
        }
    }
}

/// One message of a prompt.
#[derive(Clone, Debug)]
pub struct Message(pub(crate) prompts::Message);

impl Message {
    /// Something that the user says.
    pub fn user(content: impl Into<Content>) -> Self {
        Self(prompts::Message { role: prompts::Role::User, content: content.into().into_wit() })
    }

    /// Something that the model says.
    pub fn assistant(content: impl Into<Content>) -> Self {
        Self(prompts::Message { role: prompts::Role::Assistant, content: content.into().into_wit() })
    }
}
