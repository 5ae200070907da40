//! What a client says of itself.

use super::{InputKind, Object};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

#[derive(Debug, Default)]
pub struct Client {
    pub info: Option<Box<RawValue>>,
    pub capabilities: Capabilities,
}

/// What the host goes by, and the text for plugins. The tree is not kept, as a wide one takes many
/// times the room of its text, and holds a thread up while it is freed.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Value")]
pub struct Capabilities {
    /// `None` unless they were declared as an object.
    pub json: Option<String>,
    pub sampling_tools: bool,
    pub sampling_context: bool,
    form: bool,
    url: bool,
    sampling: bool,
    roots: bool,
    tasks: bool,
}

impl From<Value> for Capabilities {
    fn from(declared: Value) -> Self {
        let elicitation = &declared["elicitation"];
        let sampling = &declared["sampling"];
        Self {
            json: declared.is_object().then(|| declared.to_string()),
            sampling_tools: sampling["tools"].is_object(),
            sampling_context: sampling["context"].is_object(),
            // A client that declares elicitation and names no mode means forms.
            form: elicitation["form"].is_object() || elicitation.is_object() && elicitation["url"].is_null(),
            url: elicitation["url"].is_object(),
            sampling: sampling.is_object(),
            roots: declared["roots"].is_object(),
            tasks: declared["extensions"][TASKS_EXTENSION].is_object(),
        }
    }
}

impl Client {
    pub fn can_answer(&self, kind: InputKind) -> bool {
        match kind {
            InputKind::Form => self.capabilities.form,
            InputKind::Url => self.capabilities.url,
            InputKind::Sampling => self.capabilities.sampling,
            InputKind::Roots => self.capabilities.roots,
        }
    }

    /// This client as a call that another plugin makes can use it: with no tasks, and perhaps no questions.
    pub fn for_inner_call(&self, may_ask: bool) -> Self {
        let declared = self.capabilities.json.as_deref().and_then(|json| serde_json::from_str(json).ok());
        let mut declared: Object = declared.unwrap_or_default();
        if let Some(Value::Object(extensions)) = declared.get_mut("extensions") {
            extensions.shift_remove(TASKS_EXTENSION);
        }
        if !may_ask {
            declared.retain(|name, _| !["elicitation", "sampling", "roots"].contains(&name.as_str()));
        }
        Self { info: self.info.clone(), capabilities: Value::from(declared).into() }
    }

    pub fn has_tasks(&self) -> bool {
        self.capabilities.tasks
    }
}
