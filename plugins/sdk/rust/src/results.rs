//! What tools, resources and prompts may return.

use crate::bindings::exports::toolbay::plugin::tools;
use crate::content::Extra;
use crate::{Content, Contents, Error, Message, Result, Value, schema};
use schemars::JsonSchema;
use serde::Serialize;

/// Structured content. The tool's output schema is derived from `T`.
#[derive(Clone, Debug, PartialEq)]
pub struct Json<T>(pub T);

/// A tool's result, for when a simpler return type will not do.
#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    content: Vec<Content>,
    structured: Option<String>,
    is_error: bool,
    extra: Extra,
}

impl ToolResult {
    /// A result with this content.
    pub fn new(content: impl IntoIterator<Item = Content>) -> Self {
        Self { content: content.into_iter().collect(), ..Self::default() }
    }

    /// A failure that the model reads.
    pub fn error(message: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::new([Content::text(message)]) }
    }

    /// Adds structured content.
    pub fn structured(mut self, value: Value) -> Self {
        self.structured = Some(value.to_string());
        self
    }

    /// Adds a member to `_meta`.
    pub fn meta(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.extra.set("_meta", key, value);
        self
    }

    pub(crate) fn into_wit(self) -> tools::ToolResult {
        tools::ToolResult {
            content: self.content.into_iter().map(Content::into_wit).collect(),
            structured: self.structured,
            is_error: self.is_error,
            extra: self.extra.into_json(),
        }
    }
}

/// A tool's return type: text, a number, a boolean, nothing, [`Json`], [`Content`] or a list of
/// it, a [`ToolResult`], or a `Result` of one of those.
pub trait IntoToolResult {
    /// Converts the value.
    fn into_tool_result(self) -> Result<ToolResult>;

    /// The schema of the structured content, if there is any.
    fn output_schema() -> Option<Value> {
        None
    }
}

/// A resource's return type: text, bytes, [`Contents`] or a list of them, or a `Result` of those.
pub trait IntoContents {
    /// Converts the value.
    fn into_contents(self) -> Result<Vec<Contents>>;
}

/// A prompt's return type: the user's text, a [`Message`] or a list of them, or a `Result` of those.
pub trait IntoMessages {
    /// Converts the value.
    fn into_messages(self) -> Result<Vec<Message>>;
}

macro_rules! conversions {
    ($trait:ident::$method:ident -> $output:ty { $($($ty:ty),+ => $convert:expr;)* }) => {
        $($(impl $trait for $ty {
            fn $method(self) -> Result<$output> {
                let convert: fn($ty) -> $output = $convert;
                Ok(convert(self))
            }
        })+)*
    };
}

conversions!(IntoToolResult::into_tool_result -> ToolResult {
    ToolResult => |result| result;
    () => |()| ToolResult::default();
    Content => |content| ToolResult::new([content]);
    String, &str => |text| ToolResult::new([text.into()]);
    Vec<Content> => ToolResult::new;
    bool, i32, i64, u32, u64, usize, f32, f64 => |value| ToolResult::new([value.to_string().into()]);
});

conversions!(IntoContents::into_contents -> Vec<Contents> {
    Vec<Contents> => |contents| contents;
    Contents => |contents| vec![contents];
    String, &str => |text| vec![Contents::text(text)];
    Vec<u8>, &[u8] => |bytes| vec![Contents::blob(bytes)];
});

conversions!(IntoMessages::into_messages -> Vec<Message> {
    Vec<Message> => |messages| messages;
    Message => |message| vec![message];
    String, &str => |text| vec![Message::user(text)];
});

impl<T: Serialize + JsonSchema> IntoToolResult for Json<T> {
    fn into_tool_result(self) -> Result<ToolResult> {
        Ok(ToolResult { structured: Some(schema::structured(&self.0)?), ..ToolResult::default() })
    }

    fn output_schema() -> Option<Value> {
        Some(schema::output::<T>())
    }
}

impl<T: IntoToolResult, E: Into<Error>> IntoToolResult for Result<T, E> {
    fn into_tool_result(self) -> Result<ToolResult> {
        self.map_err(E::into)?.into_tool_result()
    }

    fn output_schema() -> Option<Value> {
        T::output_schema()
    }
}

impl<T: IntoContents, E: Into<Error>> IntoContents for Result<T, E> {
    fn into_contents(self) -> Result<Vec<Contents>> {
        self.map_err(E::into)?.into_contents()
    }
}

impl<T: IntoMessages, E: Into<Error>> IntoMessages for Result<T, E> {
    fn into_messages(self) -> Result<Vec<Message>> {
        self.map_err(E::into)?.into_messages()
    }
}

/// A completer's return type.
pub trait OrError {
    fn or_error(self) -> Result<Vec<String>>;
}

conversions!(OrError::or_error -> Vec<String> { Vec<String> => |values| values; });

impl<E: Into<Error>> OrError for Result<Vec<String>, E> {
    fn or_error(self) -> Result<Vec<String>> {
        self.map_err(E::into)
    }
}
