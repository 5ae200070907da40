//! What a plugin says about itself beside its functions.

use crate::bindings::exports::toolbay::plugin::dynamic;
use crate::bindings::toolbay::plugin::definitions::{self as wit, Access};
use crate::bindings::toolbay::plugin::types::Payload;
use crate::content::cache_hint;
use crate::{Prompt, Resource, Tool, Value, json};
use std::time::Duration;

fn empty_offer() -> wit::Offer {
    wit::Offer { tools: vec![], resources: vec![], templates: vec![], prompts: vec![], skills: vec![] }
}

/// A plugin's instructions, options, requests for access and skills.
///
/// A request grants nothing: the operator reads its reason in `toolbay grant` and decides.
#[derive(Debug)]
pub struct Manifest(wit::PluginManifest, Additions);

/// What the WIT's record has no field for, and carries in its `extra`.
#[derive(Debug, Default)]
struct Additions {
    requests: Vec<Value>,
    tmp: bool,
}

impl Manifest {
    pub(crate) fn new(version: &str) -> Self {
        let manifest = wit::PluginManifest {
            version: version.into(),
            instructions: None,
            offer: empty_offer(),
            options: vec![],
            requests: vec![],
            list_cache: None,
            extra: None,
        };
        Self(manifest, Additions::default())
    }

    pub(crate) fn without_additions(self) -> wit::PluginManifest {
        self.0
    }

    pub(crate) fn into_wit(self) -> wit::PluginManifest {
        let Self(manifest, Additions { requests, tmp }) = self;
        let extra = (tmp || !requests.is_empty()).then(|| json!({ "requests": requests, "tmp": tmp }).to_string());
        wit::PluginManifest { extra, ..manifest }
    }

    /// Tells the model how to use the plugin.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        self.0.instructions = Some(text.into());
        self
    }

    fn add_option(mut self, name: &str, description: &str, default: Option<&str>, required: bool) -> Self {
        self.0.options.push(wit::OptionDefinition {
            name: name.into(),
            description: description.into(),
            default_value: default.map(String::from),
            required,
        });
        self
    }

    /// Declares an option that the operator may set.
    pub fn option(self, name: &str, description: &str, default: Option<&str>) -> Self {
        self.add_option(name, description, default, false)
    }

    /// Declares an option without which the host refuses every call.
    pub fn required_option(self, name: &str, description: &str) -> Self {
        self.add_option(name, description, None, true)
    }

    fn request(mut self, access: Access, reason: &str) -> Self {
        self.0.requests.push(wit::AccessRequest { access, reason: reason.into() });
        self
    }

    /// Asks to read a folder of the operator's choice, which appears at `mount`.
    pub fn read(self, mount: &str, reason: &str) -> Self {
        self.request(Access::Read(mount.into()), reason)
    }

    /// Asks to read and write a folder of the operator's choice, which appears at `mount`.
    pub fn write(self, mount: &str, reason: &str) -> Self {
        self.request(Access::Write(mount.into()), reason)
    }

    /// Asks to reach an origin, or with `{name}` the origin of the URL option `name`.
    pub fn net(self, origin: &str, reason: &str) -> Self {
        self.request(Access::Net(origin.into()), reason)
    }

    /// Asks for an environment variable.
    pub fn env(self, name: &str, reason: &str) -> Self {
        self.request(Access::Env(name.into()), reason)
    }

    /// Asks the host to add a header, `prefix` and then a secret, to requests for `origin`.
    pub fn secret(self, origin: &str, header: &str, prefix: &str, reason: &str) -> Self {
        let secret = wit::SecretRequest { origin: origin.into(), header: header.into(), prefix: prefix.into() };
        self.request(Access::Secret(secret), reason)
    }

    /// Asks to connect to `HOST:PORT` with [`std::net::TcpStream`], or with `{name}` to the host and
    /// port in the option `name`.
    pub fn tcp(mut self, endpoint: &str, reason: &str) -> Self {
        self.1.requests.push(json!({ "tcp": endpoint, "reason": reason }));
        self
    }

    /// Asks to [call](crate::calls) the tools of a `PLUGIN`, one tool as `PLUGIN.TOOL`, or with `*` any tool.
    pub fn calls(mut self, tools: &str, reason: &str) -> Self {
        self.1.requests.push(json!({ "calls": tools, "reason": reason }));
        self
    }

    /// Asks for the real value of a secret, such as a database's password, in this environment variable.
    pub fn reveal(mut self, variable: &str, reason: &str) -> Self {
        self.1.requests.push(json!({ "reveal": variable, "reason": reason }));
        self
    }

    /// Gives each instance an empty `/tmp` of its own. It needs no grant, and counts as the plugin's memory.
    pub fn tmp(mut self) -> Self {
        self.1.tmp = true;
        self
    }

    /// Asks for one of `sampling`, `roots`, `url-elicitation`, `apps` and `dynamic`.
    pub fn allow(self, feature: &str, reason: &str) -> Self {
        self.request(Access::Allow(feature.into()), reason)
    }

    /// Ships a skill.
    pub fn skill(mut self, skill: Skill) -> Self {
        self.0.offer.skills.push(wit::SkillDefinition { files: skill.0, extra: None });
        self
    }

    /// Lets clients keep this plugin's definitions for so long, which may hide a reload from them.
    pub fn cache_lists_for(mut self, time: Duration) -> Self {
        self.0.list_cache = Some(cache_hint(time, true));
        self
    }
}

/// A skill: instructions, with any files that they refer to.
#[derive(Debug)]
pub struct Skill(Vec<wit::SkillFile>);

impl Skill {
    /// A skill from its `SKILL.md`, whose front matter gives `name` and `description`.
    pub fn new(skill_md: &str) -> Self {
        Self(Vec::new()).file("SKILL.md", skill_md)
    }

    /// Adds a text file, at a path such as `references/style.md`.
    pub fn file(mut self, path: &str, text: &str) -> Self {
        self.0.push(wit::SkillFile { path: path.into(), payload: Payload::Text(text.into()) });
        self
    }

    /// Adds a binary file.
    pub fn binary_file(mut self, path: &str, bytes: &[u8]) -> Self {
        self.0.push(wit::SkillFile { path: path.into(), payload: Payload::Blob(bytes.into()) });
        self
    }
}

/// How a plugin's definitions now differ from those that it was built with.
///
/// With the `dynamic` grant, the host asks for this when the plugin loads and after each
/// [`list_changed`](crate::notify::list_changed). Calls of a tool or prompt that no function is
/// named for go to the hooks `other_tool` and `other_prompt` of [`export!`](crate::export), each a
/// `fn(&str, Value)` of the name and the arguments; reads of such a URI go to `other_resource`.
#[derive(Debug)]
pub struct Changes(pub(crate) dynamic::Changes);

impl Default for Changes {
    fn default() -> Self {
        Self(dynamic::Changes { offer: empty_offer(), hidden: vec![] })
    }
}

impl Changes {
    /// Adds a tool, or replaces the definition of the one with its name.
    pub fn tool(mut self, tool: Tool) -> Self {
        tool.add_to(&mut self.0.offer);
        self
    }

    /// Adds or replaces a resource or template.
    pub fn resource(mut self, resource: Resource) -> Self {
        resource.add_to(&mut self.0.offer);
        self
    }

    /// Adds or replaces a prompt.
    pub fn prompt(mut self, prompt: Prompt) -> Self {
        prompt.add_to(&mut self.0.offer);
        self
    }

    /// Withdraws the definition with this name, URI or URI template.
    pub fn hide(mut self, name: impl Into<String>) -> Self {
        self.0.hidden.push(name.into());
        self
    }
}
