//! What a plugin offers and asks for. This is stored, in the cache and with the state.

use super::{Api, CacheHint, Object, Payload, Route};
use crate::paths::Format;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;
use std::sync::Arc;

/// A tool, resource, template or prompt, as the newest revision lists it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Definition(pub Object);

impl Definition {
    pub fn text(&self, member: &str) -> &str {
        self.0.get(member).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn get(&self, member: &str) -> &Value {
        self.0.get(member).unwrap_or(&Value::Null)
    }

    /// What clients and settings call it: its URI template, its URI or else its name.
    pub fn key(&self) -> &str {
        let member = ["uriTemplate", "uri"].into_iter().find(|member| self.0.contains_key(*member));
        self.text(member.unwrap_or("name"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskSupport {
    #[default]
    Never,
    Optional,
    Always,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolDefinition {
    pub definition: Definition,
    pub task: TaskSupport,
    /// Present for an operation of an API.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<Arc<Route>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemplateDefinition {
    pub definition: Definition,
    pub listable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub frontmatter: Definition,
    /// Each file's path and contents.
    pub files: Vec<(String, Payload)>,
    pub extra: Object,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub tools: Vec<ToolDefinition>,
    pub resources: Vec<Definition>,
    pub templates: Vec<TemplateDefinition>,
    pub prompts: Vec<Definition>,
    pub skills: Vec<Skill>,
}

impl Offer {
    /// Every definition, with the noun for its kind.
    pub fn definitions(&self) -> impl Iterator<Item = (&'static str, &Definition)> {
        (self.tools.iter().map(|tool| ("tool", &tool.definition)))
            .chain(self.resources.iter().map(|resource| ("resource", resource)))
            .chain(self.templates.iter().map(|template| ("template", &template.definition)))
            .chain(self.prompts.iter().map(|prompt| ("prompt", prompt)))
            .chain(self.skills.iter().map(|skill| ("skill", &skill.frontmatter)))
    }

    /// Keeps the definitions for whose noun and key `keep` is true.
    pub fn retain(&mut self, keep: impl Fn(&str, &str) -> bool) {
        self.tools.retain(|tool| keep("tool", tool.definition.key()));
        self.resources.retain(|resource| keep("resource", resource.key()));
        self.templates.retain(|template| keep("template", template.definition.key()));
        self.prompts.retain(|prompt| keep("prompt", prompt.key()));
        self.skills.retain(|skill| keep("skill", skill.frontmatter.key()));
    }

    pub fn apply(&mut self, changes: &Changes) {
        let added = changes.offer.clone();
        let replaced: std::collections::HashSet<_> =
            changes.offer.definitions().map(|(noun, definition)| (noun, definition.key())).collect();
        self.retain(|noun, key| !replaced.contains(&(noun, key)));
        self.tools.extend(added.tools);
        self.resources.extend(added.resources);
        self.templates.extend(added.templates);
        self.prompts.extend(added.prompts);
        self.skills.extend(added.skills);
        self.retain(|_, key| !changes.hidden.contains(key));
    }
}

/// How a dynamic plugin's definitions differ from its manifest's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    pub offer: Offer,
    pub hidden: std::collections::BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OptionDefinition {
    pub name: String,
    pub description: String,
    pub default: Option<String>,
    pub required: bool,
}

/// What `allow` can grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    Sampling,
    Roots,
    UrlElicitation,
    Apps,
    Dynamic,
}

impl Feature {
    pub fn parse(name: &str) -> Result<Self, String> {
        serde_json::from_value(name.into()).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read(String),
    Write(String),
    Net(String),
    Env(String),
    /// A `header` that begins with `?` is a parameter of the query.
    Secret {
        origin: String,
        header: String,
        prefix: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stand_in: Option<String>,
    },
    Allow(Feature),
    Tcp(String),
    /// A secret's real value, in this variable.
    Reveal(String),
    Raise(Raise),
    /// Calling the tools that this rule names.
    Calls(String),
}

/// A limit that is too low for a plugin by default, with what it needs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Raise {
    MemoryMib(u64),
    HttpRequests(u32),
}

/// The name in a request for `{name}`, which stands for the value of that option.
pub fn option_in(asked: &str) -> Option<&str> {
    asked.strip_prefix('{')?.strip_suffix('}')
}

/// Completes "it asks to ...".
impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use crate::text::{quoted, visible};
        match self {
            Self::Read(mount) => write!(f, "read a folder, seen as {}", visible(mount)),
            Self::Write(mount) => write!(f, "read and write a folder, seen as {}", visible(mount)),
            Self::Net(asked) if let Some(option) = option_in(asked) => {
                write!(f, "reach the URL in its option {}", visible(option))
            }
            Self::Net(rule) => match rule.rsplit_once(' ') {
                Some((methods, url)) => write!(f, "send {} to {}", visible(methods), visible(url)),
                None => write!(f, "reach {}", visible(rule)),
            },
            Self::Env(name) => write!(f, "see the variable {}", visible(name)),
            Self::Tcp(asked) if let Some(option) = option_in(asked) => {
                write!(f, "connect to the host and port in its option {}", visible(option))
            }
            Self::Tcp(endpoint) => write!(f, "connect to {}, and send what Toolbay cannot check", visible(endpoint)),
            Self::Reveal(name) => write!(f, "see the real value of a secret, in the variable {}", visible(name)),
            Self::Calls(rule) if rule == "*" => f.write_str("call the tools of every plugin, as its caller"),
            Self::Calls(rule) if rule.contains('.') => write!(f, "call {}, as its caller", visible(rule)),
            Self::Calls(plugin) => write!(f, "call the tools of {}, as its caller", visible(plugin)),
            Self::Raise(Raise::MemoryMib(mib)) => write!(f, "use {mib} MiB (memory)"),
            Self::Raise(Raise::HttpRequests(count)) => write!(f, "make {count} requests in a call (http_requests)"),
            Self::Secret { origin, header, stand_in: Some(variable), .. } => write!(
                f,
                "have a secret sent to {} in {}, seeing only a stand-in in {}",
                visible(origin),
                visible(header),
                visible(variable)
            ),
            Self::Secret { origin, header, prefix, .. } if prefix.is_empty() => {
                write!(f, "have a secret sent to {} in {}", visible(origin), visible(header))
            }
            Self::Secret { origin, header, prefix, .. } => {
                write!(f, "have {} and a secret sent to {} in {}", quoted(prefix), visible(origin), visible(header))
            }
            Self::Allow(Feature::Sampling) => f.write_str("use the client's model (sampling)"),
            Self::Allow(Feature::Roots) => f.write_str("learn the client's workspace folders (roots)"),
            Self::Allow(Feature::UrlElicitation) => f.write_str("have the user open web pages (url-elicitation)"),
            Self::Allow(Feature::Apps) => f.write_str("show its own pages in the client (apps)"),
            Self::Allow(Feature::Dynamic) => f.write_str("change its definitions while it runs (dynamic)"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessRequest {
    pub access: Access,
    pub reason: String,
}

/// A request as the SDKs write it in JSON, such as `{ "tcp": "db:5432", "reason": "..." }`.
#[derive(Deserialize)]
pub struct WrittenRequest {
    #[serde(flatten)]
    access: Access,
    reason: String,
}

impl From<WrittenRequest> for AccessRequest {
    fn from(WrittenRequest { access, reason }: WrittenRequest) -> Self {
        Self { access, reason }
    }
}

/// What runs a plugin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PluginKind {
    #[default]
    Component,
    Process,
    Remote,
    OpenApi,
}

impl PluginKind {
    /// What a file of this format is, as far as its name tells.
    pub fn of(format: Format) -> Self {
        match format {
            Format::Component => Self::Component,
            Format::Server => Self::Process,
            Format::Api(_) => Self::OpenApi,
        }
    }

    /// Whether it is an existing MCP server, which tells its definitions only once it is asked.
    pub fn is_server(self) -> bool {
        matches!(self, Self::Process | Self::Remote)
    }

    /// Whether the host itself makes all its requests, and none of its code runs here.
    pub fn is_elsewhere(self) -> bool {
        matches!(self, Self::Remote | Self::OpenApi)
    }

    fn is_component(&self) -> bool {
        *self == Self::Component
    }
}

impl fmt::Display for PluginKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(default, skip_serializing_if = "PluginKind::is_component")]
    pub kind: PluginKind,
    /// Whether it is a server that has not yet started, so that what it offers is not known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unlisted: bool,
    /// A server's descriptor, without its comments. A component that was made of a server gives its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<String>,
    /// Where a remote server is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api: Option<Box<Api>>,
    /// Whether the component knows nothing of Toolbay, and its functions are its tools.
    pub plain: bool,
    pub version: Option<String>,
    pub instructions: Option<String>,
    pub offer: Offer,
    pub options: Vec<OptionDefinition>,
    pub requests: Vec<AccessRequest>,
    /// Whether each instance of the component gets a private `/tmp`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tmp: bool,
    pub list_cache: CacheHint,
    /// The interfaces that the component imports.
    pub imports: Vec<String>,
    /// A plain component's functions, a server's definitions or an API's operations that cannot be served, each with the reason.
    pub skipped: Vec<(String, String)>,
}
