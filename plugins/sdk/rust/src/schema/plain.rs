//! Rewriting a derived schema into the plain form that every client accepts.

use super::nulls::{self, Nulls};
use schemars::Schema;
use schemars::transform::{Transform, transform_subschemas};
use serde_json::{Map, Value, json};

pub fn of(mut schema: Schema, nulls: Nulls) -> Value {
    take(schema.ensure_object(), "title");
    let is_object = is_object(schema.as_value());
    Plain(nulls).transform(&mut schema);
    // Only a struct's flattened enums, or an enum of structs, put a choice at the root.
    if is_object {
        merge_cases(schema.ensure_object());
    }
    schema.to_value()
}

/// The schemas that this one combines.
pub fn cases(schema: &Value) -> impl Iterator<Item = &Value> {
    ["oneOf", "anyOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten()
}

/// Whether every value of the schema is an object.
pub fn is_object(schema: &Value) -> bool {
    schema["type"] == "object" || cases(schema).next().is_some() && cases(schema).all(is_object)
}

// Inlined at each use, these two would make every component larger.
#[inline(never)]
fn set(object: &mut Map<String, Value>, keyword: &str, value: Value) {
    object.insert(keyword.into(), value);
}

#[inline(never)]
pub fn take(object: &mut Map<String, Value>, keyword: &str) -> Option<Value> {
    object.shift_remove(keyword)
}

struct Plain(Nulls);

impl Transform for Plain {
    fn transform(&mut self, schema: &mut Schema) {
        if let Some(object) = schema.as_object_mut() {
            nulls::make_optional(object, self.0);
            let properties = object.get_mut("properties").and_then(Value::as_object_mut);
            properties.into_iter().flat_map(Map::values_mut).for_each(spell_out_anything);
        }
        transform_subschemas(self, schema);
        let Some(object) = schema.as_object_mut() else {
            return;
        };
        if let Some(value) = take(object, "const") {
            set(object, "enum", json!([value]));
        }
        merge_string_cases(object);
        split_types(object);
        let cases = object.get("oneOf").or(object.get("anyOf")).and_then(Value::as_array);
        if let Some([first, rest @ ..]) = cases.map(Vec::as_slice)
            && first["type"].is_string()
            && rest.iter().all(|case| case["type"] == first["type"])
        {
            set(object, "type", first["type"].clone());
        }
        complete(object);
    }
}

/// A `Value` has no type, and some clients reject a property that has none.
fn spell_out_anything(property: &mut Value) {
    if *property == true {
        *property = json!({});
    }
    let constraints = ["type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"];
    if property.is_object() && constraints.iter().all(|keyword| property.get(keyword).is_none()) {
        property["type"] = json!(["string", "number", "boolean", "object", "array", "null"]);
    }
}

/// Turns a list of types into a choice, in which an object and an array keep what describes them.
fn split_types(object: &mut Map<String, Value>) {
    let Some(Value::Array(types)) = object.get("type").cloned() else {
        return;
    };
    let cases = types.into_iter().map(|ty| {
        let own: &[&str] = match ty.as_str() {
            Some("object") => &["properties", "required", "additionalProperties", "patternProperties"],
            Some("array") => &["items", "prefixItems", "minItems", "maxItems", "uniqueItems"],
            Some("string") => &["format"],
            _ => &[],
        };
        let mut case = Map::new();
        set(&mut case, "type", ty);
        for keyword in own {
            if let Some(value) = take(object, keyword) {
                set(&mut case, keyword, value);
            }
        }
        complete(&mut case);
        Value::Object(case)
    });
    let cases = cases.collect();
    take(object, "type");
    set(object, "anyOf", cases);
}

/// Adds what some clients demand of a type, and removes formats such as `uint32`.
fn complete(object: &mut Map<String, Value>) {
    match object.get("type").and_then(Value::as_str) {
        Some("object") if !object.contains_key("properties") => set(object, "properties", json!({})),
        Some("array") if !object.get("items").is_some_and(Value::is_object) => {
            set(object, "items", json!({}));
        }
        Some("string") => {}
        _ => drop(take(object, "format")),
    }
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
    take(object, "oneOf");
    set(object, "type", "string".into());
    set(object, "enum", values);
    set(object, "description", description.into());
}

/// Replaces a choice of objects by one object with all their properties, each optional.
fn merge_cases(root: &mut Map<String, Value>) {
    let lists = ["oneOf", "anyOf", "allOf"].map(|keyword| take(root, keyword));
    let mut cases: Vec<Value> = lists.iter().flatten().filter_map(Value::as_array).flatten().cloned().collect();
    cases.iter_mut().filter_map(Value::as_object_mut).for_each(merge_cases);
    // A case that is a map can have anything under the name of another case's field.
    let has_map = cases.iter().any(|case| case.get("additionalProperties").is_some_and(|extra| *extra != false));
    if has_map {
        cases.clear();
        set(root, "additionalProperties", json!({}));
    }
    set(root, "type", "object".into());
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
