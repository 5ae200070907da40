//! JSON Schemas derived from Rust types, in the plain form that every client accepts.

use schemars::transform::{Transform, transform_subschemas};
use schemars::{JsonSchema, Schema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

/// The schema of what deserializes into `T`.
pub fn input<T: JsonSchema>() -> Value {
    derive::<T>(SchemaSettings::draft2020_12())
}

/// The schema of what `shape_output` makes of a `T`.
pub fn output<T: JsonSchema>() -> Value {
    let mut schema = derive::<T>(SchemaSettings::draft2020_12().for_serialize());
    if schema["type"] == "object" {
        return schema;
    }
    let mut wrapper = json!({ "type": "object" });
    if let Some(definitions) = schema.as_object_mut().and_then(|root| root.shift_remove("$defs")) {
        wrapper["$defs"] = definitions;
    }
    (wrapper["properties"], wrapper["required"]) = (json!({ "result": schema }), json!(["result"]));
    let mut wrapper = Schema::try_from(wrapper).unwrap_or_default();
    leave_out_nulls(wrapper.ensure_object());
    wrapper.to_value()
}

/// A struct is structured content as it is; anything else goes under `result`. A `None` field is
/// left out, since the schema offers no `null` for it.
pub fn shape_output<T: JsonSchema>(value: Value) -> Value {
    let is_struct = value.is_object() && {
        let schema = T::json_schema(&mut SchemaSettings::draft2020_12().into_generator());
        object_like(schema.as_value())
    };
    let mut value = if is_struct { value } else { json!({ "result": value }) };
    drop_null_members(&mut value);
    value
}

fn object_like(schema: &Value) -> bool {
    let cases = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
    schema["type"] == "object" || cases.is_some_and(|cases| cases.iter().all(object_like))
}

fn drop_null_members(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_null_members);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_members),
        _ => {}
    }
}

fn derive<T: JsonSchema>(settings: SchemaSettings) -> Value {
    let settings = settings.with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    Plain.transform(&mut schema);
    // Only a struct's flattened enums, or an enum of structs, put these at the root.
    if object_like(schema.as_value()) {
        merge_cases(schema.ensure_object());
    }
    schema.to_value()
}

struct Plain;

impl Transform for Plain {
    fn transform(&mut self, schema: &mut Schema) {
        if let Some(object) = schema.as_object_mut() {
            leave_out_nulls(object);
        }
        transform_subschemas(self, schema);
        let Some(object) = schema.as_object_mut() else {
            return;
        };
        if let Some(value) = object.shift_remove("const") {
            object.insert("enum".into(), json!([value]));
        }
        merge_string_cases(object);
        if let Some(Value::Array(types)) = object.get("type") {
            let cases: Value = types.iter().map(|ty| json!({ "type": ty })).collect();
            object.shift_remove("type");
            object.insert("anyOf".into(), cases);
        }
        let cases = object.get("oneOf").or(object.get("anyOf")).and_then(Value::as_array);
        if let Some([first, rest @ ..]) = cases.map(Vec::as_slice)
            && first["type"].is_string()
            && rest.iter().all(|case| case["type"] == first["type"])
        {
            object.insert("type".into(), first["type"].clone());
        }
        match object.get("type").and_then(Value::as_str) {
            Some("object") => drop(object.entry("properties").or_insert(json!({}))),
            Some("array") if !object.get("items").is_some_and(Value::is_object) => {
                object.insert("items".into(), json!({}));
            }
            Some("string") => {}
            _ => drop(object.shift_remove("format")),
        }
    }
}

/// Makes each nullable property an optional one, and each `true` an empty schema.
fn leave_out_nulls(object: &mut Map<String, Value>) {
    let mut optional = Vec::new();
    let properties = object.get_mut("properties").and_then(Value::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        if *property == true {
            *property = json!({});
        }
        let Some(property) = property.as_object_mut() else {
            continue;
        };
        // An empty schema is that of a `Value`, which may be null.
        if remove_null(property) || property.keys().all(|key| key == "description") {
            optional.push(Value::from(name.as_str()));
        }
    }
    if let Some(Value::Array(required)) = object.get_mut("required") {
        required.retain(|name| !optional.contains(name));
    }
}

fn remove_null(property: &mut Map<String, Value>) -> bool {
    let mut nullable = false;
    for keyword in ["type", "enum", "anyOf"] {
        let Some(Value::Array(choices)) = property.get_mut(keyword) else {
            continue;
        };
        let before = choices.len();
        choices.retain(|choice| match keyword {
            "type" => choice != "null",
            "enum" => !choice.is_null(),
            _ => choice["type"] != "null",
        });
        nullable |= choices.len() < before;
        match (keyword, choices.as_slice()) {
            ("type", [only]) => property["type"] = only.clone(),
            ("anyOf", [Value::Object(only)]) => {
                let only = only.clone();
                property.shift_remove("anyOf");
                for (key, value) in only {
                    property.entry(key).or_insert(value);
                }
            }
            _ => {}
        }
    }
    if property.get("default") == Some(&Value::Null) {
        property.shift_remove("default");
    }
    nullable
}

/// An enum whose variants have doc comments becomes one string enum that describes them.
fn merge_string_cases(object: &mut Map<String, Value>) {
    let Some(Value::Array(cases)) = object.get("oneOf") else {
        return;
    };
    if !cases.iter().all(|case| case["type"] == "string" && case["enum"].is_array()) {
        return;
    }
    let values: Value = cases.iter().filter_map(|case| case["enum"].as_array()).flatten().cloned().collect();
    let own = object.get("description").and_then(Value::as_str).map(String::from);
    let of_cases =
        cases.iter().filter_map(|case| Some(format!("{}: {}", case["enum"][0], case["description"].as_str()?)));
    let description = own.into_iter().chain(of_cases).collect::<Vec<_>>().join("\n");
    object.shift_remove("oneOf");
    object.insert("type".into(), "string".into());
    object.insert("enum".into(), values);
    object.insert("description".into(), description.into());
}

/// Replaces a choice of objects by one object with all their properties, each optional.
fn merge_cases(root: &mut Map<String, Value>) {
    let Some(Value::Array(cases)) = root.shift_remove("oneOf").or_else(|| root.shift_remove("anyOf")) else {
        return;
    };
    let properties = root.entry("properties").or_insert(json!({}));
    for (name, schema) in cases.iter().filter_map(|case| case["properties"].as_object()).flatten() {
        match (&mut properties[name], schema["enum"].as_array()) {
            (absent @ Value::Null, _) => *absent = schema.clone(),
            (known, _) if known == schema => {}
            (known, Some(more)) if known["enum"].is_array() && known["type"] == schema["type"] => {
                known["enum"].as_array_mut().into_iter().for_each(|values| values.extend_from_slice(more));
            }
            (known, _) => *known = json!({ "anyOf": [known, schema] }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde::Serialize;

    #[derive(JsonSchema, Serialize)]
    #[serde(rename_all = "lowercase")]
    enum Size {
        /// Fits a pocket.
        Small,
        Large,
    }

    #[derive(JsonSchema, Serialize)]
    struct Order {
        count: u8,
        size: Option<Size>,
        note: Option<String>,
    }

    #[test]
    fn options_are_optional_and_documented_enums_are_plain() {
        let expected = json!({
            "type": "object",
            "properties": {
                "count": { "type": "integer", "minimum": 0, "maximum": 255 },
                "size": { "type": "string", "enum": ["large", "small"], "description": "\"small\": Fits a pocket." },
                "note": { "type": "string" },
            },
            "required": ["count"],
        });
        assert_eq!(input::<Order>(), expected);
        assert_eq!(output::<Order>(), expected);
    }

    #[test]
    fn output_that_is_no_struct_goes_under_result() {
        let orders = [Size::Small, Size::Large].map(|size| Order { count: 1, size: Some(size), note: None });
        let shaped = shape_output::<Vec<Order>>(json!(orders));
        assert_eq!(shaped["result"][1], json!({ "count": 1, "size": "large" }));
        assert_eq!(output::<Vec<Order>>()["properties"]["result"]["type"], "array");
    }
}
