//! Definitions of tools, resources and prompts. Their methods are the attributes' options.

use crate::bindings::toolbay::plugin::{definitions as wit, types};
use crate::content::Extra;
use crate::{IntoToolResult, Result, Value, json, schema};
use schemars::JsonSchema;

/// Whether a call of a tool becomes a task, which may run for long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Task {
    /// It does not, unless the tool calls [`continue_as_task`](crate::continue_as_task).
    #[default]
    Never,
    /// It does where the client has tasks.
    Optional,
    /// It does, and a client without tasks is refused.
    Always,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Common {
    name: String,
    title: Option<String>,
    description: Option<String>,
    pub extra: Extra,
}

impl Common {
    fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// The definition of a tool.
#[derive(Clone, Debug)]
pub struct Tool {
    common: Common,
    input_schema: Value,
    output_schema: Option<Value>,
    task: Task,
}

/// The definition of a resource, or of a template if its URI has variables.
#[derive(Clone, Debug)]
pub struct Resource {
    pub(crate) common: Common,
    uri: String,
    pub(crate) mime_type: Option<String>,
    pub(crate) list: Option<fn() -> Result<Vec<Resource>>>,
}

/// The definition of a prompt.
#[derive(Clone, Debug)]
pub struct Prompt {
    common: Common,
    arguments: Vec<wit::PromptArgument>,
}

macro_rules! common_options {
    ($($ty:ty),*) => {$(
        impl $ty {
            /// Sets the name that people see.
            pub fn title(mut self, title: impl Into<String>) -> Self {
                self.common.title = Some(title.into());
                self
            }

            /// Sets the description, in place of the doc comment.
            pub fn description(mut self, description: impl Into<String>) -> Self {
                self.common.description = Some(description.into());
                self
            }

            /// Adds an icon, from an `https:` or `data:` URI.
            pub fn icon(mut self, source: &str) -> Self {
                self.common.extra.add_icon(source);
                self
            }

            /// Adds a member to `_meta`. In an attribute: `meta("key", json!(...))`.
            pub fn meta(mut self, key: &str, value: impl Into<Value>) -> Self {
                self.common.extra.set("_meta", key, value);
                self
            }
        }
    )*};
}

common_options!(Tool, Resource, Prompt);

pub fn tool<Arguments: JsonSchema, Output: IntoToolResult>(name: &str) -> Tool {
    Tool { input_schema: schema::arguments::<Arguments>(), output_schema: Output::output_schema(), ..Tool::new(name) }
}

impl Tool {
    /// A tool without arguments, for [`Changes`](crate::Changes).
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            common: Common::named(name),
            input_schema: json!({ "type": "object", "properties": {} }),
            output_schema: None,
            task: Task::Never,
        }
    }

    fn hint(mut self, name: &str, value: bool) -> Self {
        self.common.extra.set("annotations", name, value);
        self
    }

    /// Says whether the tool leaves everything as it was.
    pub fn read_only(self, value: bool) -> Self {
        self.hint("readOnlyHint", value)
    }

    /// Says whether the tool may delete or overwrite.
    pub fn destructive(self, value: bool) -> Self {
        self.hint("destructiveHint", value)
    }

    /// Says whether a second call with the same arguments changes nothing more.
    pub fn idempotent(self, value: bool) -> Self {
        self.hint("idempotentHint", value)
    }

    /// Says whether the tool deals with the outside world.
    pub fn open_world(self, value: bool) -> Self {
        self.hint("openWorldHint", value)
    }

    /// Says whether calls become tasks.
    pub fn task(mut self, task: Task) -> Self {
        self.task = task;
        self
    }

    /// Shows results in the MCP App at this `ui://` resource.
    pub fn app(self, uri: &str) -> Self {
        self.meta("ui", json!({ "resourceUri": uri }))
    }

    /// Replaces the derived schema of the arguments.
    pub fn input_schema(mut self, schema: Value) -> Self {
        self.input_schema = schema;
        self
    }

    /// Replaces the derived schema of the structured content.
    pub fn output_schema(mut self, schema: Value) -> Self {
        self.output_schema = Some(schema);
        self
    }

    pub(crate) fn add_to(self, offer: &mut wit::Offer) {
        offer.tools.push(wit::ToolDefinition {
            name: self.common.name,
            title: self.common.title,
            description: self.common.description,
            input_schema: self.input_schema.to_string(),
            output_schema: self.output_schema.as_ref().map(Value::to_string),
            task: match self.task {
                Task::Never => wit::TaskSupport::Never,
                Task::Optional => wit::TaskSupport::Optional,
                Task::Always => wit::TaskSupport::Always,
            },
            extra: self.common.extra.into_json(),
        });
    }
}

impl Resource {
    /// A resource to list or link to.
    pub fn new(uri: impl Into<String>, name: impl Into<String>) -> Self {
        Self { common: Common::named(name), uri: uri.into(), mime_type: None, list: None }
    }

    /// Sets the type of the contents.
    pub fn mime_type(mut self, mime_type: &str) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    /// Names the function that lists a template's resources.
    pub fn list(mut self, list: fn() -> Result<Vec<Resource>>) -> Self {
        self.list = Some(list);
        self
    }

    /// Makes this `ui://` resource an MCP App whose page may connect to these origins.
    pub fn app(self, origins: &[&str]) -> Self {
        self.mime_type("text/html;profile=mcp-app").meta("ui", json!({ "csp": { "connectDomains": origins } }))
    }

    pub(crate) fn into_definition(self) -> types::ResourceDefinition {
        types::ResourceDefinition {
            uri: self.uri,
            name: self.common.name,
            title: self.common.title,
            description: self.common.description,
            mime_type: self.mime_type,
            extra: self.common.extra.into_json(),
        }
    }

    pub(crate) fn add_to(self, offer: &mut wit::Offer) {
        let listable = self.list.is_some();
        let resource = self.into_definition();
        if !resource.uri.contains('{') {
            return offer.resources.push(resource);
        }
        let types::ResourceDefinition { uri, name, title, description, mime_type, extra } = resource;
        let template =
            wit::TemplateDefinition { uri_template: uri, name, title, description, mime_type, listable, extra };
        offer.templates.push(template);
    }
}

pub fn prompt<Arguments: JsonSchema>(name: &str) -> Prompt {
    let schema = schema::fields::<Arguments>();
    let required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.fold(Prompt::new(name), |prompt, (name, property)| {
        prompt.argument(name, property["description"].as_str(), required(name))
    })
}

impl Prompt {
    /// A prompt without arguments, for [`Changes`](crate::Changes).
    pub fn new(name: impl Into<String>) -> Self {
        Self { common: Common::named(name), arguments: Vec::new() }
    }

    /// Adds an argument.
    pub fn argument(mut self, name: &str, description: Option<&str>, required: bool) -> Self {
        let description = description.map(String::from);
        self.arguments.push(wit::PromptArgument { name: name.into(), description, required, extra: None });
        self
    }

    pub(crate) fn add_to(self, offer: &mut wit::Offer) {
        offer.prompts.push(wit::PromptDefinition {
            name: self.common.name,
            title: self.common.title,
            description: self.common.description,
            arguments: self.arguments,
            extra: self.common.extra.into_json(),
        });
    }
}
