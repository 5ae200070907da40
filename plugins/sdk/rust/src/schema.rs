//! JSON Schemas derived from Rust types, and the structured content that fits them.

mod nulls;
mod plain;

use crate::{Result, json};
use nulls::Nulls;
use schemars::{JsonSchema, Schema, generate::SchemaSettings};
use serde::Serialize;
use serde_json::Value;

/// The schema of a tool's arguments.
pub fn arguments<T: JsonSchema>() -> Value {
    plain::of(derive::<T>(SchemaSettings::draft2020_12()), Nulls::InArguments)
}

/// The schema of a form, a prompt or a template, whose fields cannot be null.
pub fn fields<T: JsonSchema>() -> Value {
    plain::of(derive::<T>(SchemaSettings::draft2020_12()), Nulls::Never)
}

// What is no object goes under `result`. A doc comment here would become the schema's description.
#[derive(JsonSchema)]
struct Wrapped<T> {
    #[expect(dead_code, reason = "only its schema is used")]
    result: T,
}

/// Serde's own schema of a tool's structured content, and whether that has the value under `result`.
fn of_result<T: JsonSchema>() -> (Schema, bool) {
    let settings = || SchemaSettings::draft2020_12().for_serialize();
    let schema = derive::<T>(settings());
    if plain::is_object(schema.as_value()) { (schema, false) } else { (derive::<Wrapped<T>>(settings()), true) }
}

/// The schema of what `structured` makes of a `T`.
pub fn output<T: JsonSchema>() -> Value {
    plain::of(of_result::<T>().0, Nulls::InResults)
}

/// The JSON text of a tool's structured content.
pub fn structured<T: Serialize + JsonSchema>(value: &T) -> Result<String> {
    let text = json::write(value)?;
    if !text.starts_with('{') && !text.contains("null") {
        return Ok(format!("{{\"result\":{text}}}"));
    }
    let (schema, is_wrapped) = of_result::<T>();
    let text = if is_wrapped { format!("{{\"result\":{text}}}") } else { text };
    // Parsing would round an integer of over 64 bits. Left as it is, the host refuses that by name.
    if !text.contains(":null") || json::has_wide_integer(&text) {
        return Ok(text);
    }
    let mut value: Value = json::read(&text)?;
    nulls::leave_out_of_result(schema.as_value(), &mut value);
    Ok(value.to_string())
}

fn derive<T: JsonSchema>(settings: SchemaSettings) -> Schema {
    let settings = settings.with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>()
}
