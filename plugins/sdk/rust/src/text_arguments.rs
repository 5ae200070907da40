//! Arguments that arrive as text, those of prompts and URI templates, read into any simple type.

use crate::{Error, Result, json, schema};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub fn text_arguments<T: DeserializeOwned + JsonSchema>(text: &str) -> Result<T> {
    if let Ok(arguments) = json::read(text) {
        return Ok(arguments);
    }
    let schema = schema::fields::<T>();
    let mut arguments: Value = serde_json::from_str(text)?;
    for (name, value) in arguments.as_object_mut().into_iter().flatten() {
        read_as(&schema["properties"][name], name, value)?;
    }
    json::read(&arguments.to_string()).map_err(Error::invalid)
}

/// An exploded variable of a template is a list of texts.
fn read_as(schema: &Value, name: &str, value: &mut Value) -> Result<()> {
    let wanted = schema["type"].as_str().unwrap_or("string");
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| read_as(&schema["items"], name, item)),
        Value::String(text) if wanted != "string" => {
            *value = json::read(text).map_err(|_| Error::invalid(format!("{name} must be of type {wanted}")))?;
            Ok(())
        }
        _ => Ok(()),
    }
}
