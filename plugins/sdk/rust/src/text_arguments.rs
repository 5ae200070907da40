//! Arguments that arrive as text, those of prompts and URI templates, read into any simple type.

use crate::{Error, Result, schema};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub fn text_arguments<T: DeserializeOwned + JsonSchema>(json: &str) -> Result<T> {
    if let Ok(arguments) = serde_json::from_str(json) {
        return Ok(arguments);
    }
    let schema = schema::input::<T>();
    let mut arguments: Map<String, Value> = serde_json::from_str(json)?;
    for (name, value) in &mut arguments {
        let wanted = schema["properties"][name]["type"].as_str().unwrap_or("string");
        if let Some(text) = value.as_str().filter(|_| wanted != "string") {
            let wrong = |_| Error::invalid(format!("{name} must be of type {wanted}"));
            *value = serde_json::from_str(text).map_err(wrong)?;
        }
    }
    serde_json::from_value(arguments.into()).map_err(Error::invalid)
}
