//! Where a null is listed, and where its member is left out instead.
//!
//! For a struct's `Option`, a missing member and a null are the same value, and every client takes an
//! optional property. So such a field is listed as optional, and a `None` is left out of a result. Any
//! other null means something, and is listed and kept.

use super::plain::{cases, take};
use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub enum Nulls {
    InArguments,
    InResults,
    Never,
}

impl Nulls {
    /// Whether a property is nullable, and can be listed as optional in place of that.
    fn become_absent(self, property: &Value) -> bool {
        let is_listed = |keyword: &str, is_null: fn(&Value) -> bool| {
            property[keyword].as_array().is_some_and(|choices| choices.len() > 1 && choices.iter().any(is_null))
        };
        let is_nullable = is_listed("type", |ty| ty == "null")
            || is_listed("enum", Value::is_null)
            || is_listed("anyOf", |case| case["type"] == "null");
        is_nullable
            && match self {
                // With `#[serde(default)]`, even a default of null may differ from a null that is sent.
                Self::InArguments => property.get("default").is_none(),
                Self::InResults => property["default"].is_null(),
                Self::Never => true,
            }
    }
}

/// The name of an enum's variant, if this case of a `oneOf` is `{"Name": payload}`. That member is never
/// left out, as the variant would go with it.
fn variant_name(case: &Value) -> Option<&String> {
    case["properties"].as_object().filter(|properties| properties.len() == 1)?.keys().next()
}

/// Lists an object's `Option` fields as optional ones. It must see an object before those within it.
pub fn make_optional(object: &mut Map<String, Value>, nulls: Nulls) {
    const IS_VARIANT: &str = "x-is-variant";
    for case in object.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten() {
        if variant_name(case).is_some() {
            case[IS_VARIANT] = true.into();
        }
    }
    if take(object, IS_VARIANT).is_some() {
        return;
    }
    let mut optional = Vec::new();
    let properties = object.get_mut("properties").and_then(Value::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        if nulls.become_absent(property)
            && let Some(property) = property.as_object_mut()
        {
            remove_null(property);
            optional.push(Value::from(name.as_str()));
        }
    }
    if let Some(Value::Array(required)) = object.get_mut("required") {
        required.retain(|name| !optional.contains(name));
    }
}

fn remove_null(property: &mut Map<String, Value>) {
    for keyword in ["type", "enum", "anyOf"] {
        let Some(Value::Array(choices)) = property.get_mut(keyword) else {
            continue;
        };
        choices.retain(|choice| match keyword {
            "type" => choice != "null",
            "enum" => !choice.is_null(),
            _ => choice["type"] != "null",
        });
        match (keyword, choices.as_slice()) {
            ("type", [only]) => property["type"] = only.clone(),
            ("anyOf", [Value::Object(only)]) => {
                let only = only.clone();
                take(property, "anyOf");
                for (key, value) in only {
                    property.entry(key).or_insert(value);
                }
            }
            _ => {}
        }
    }
    if property.get("default") == Some(&Value::Null) {
        take(property, "default");
    }
}

/// Removes the nulls for which `make_optional` leaves no place. `root` is the schema as it was derived.
pub fn leave_out_of_result(root: &Value, value: &mut Value) {
    leave_out(root, vec![root], value);
}

fn leave_out<'a>(root: &'a Value, schemas: Vec<&'a Value>, value: &mut Value) {
    let schemas = that_may_hold(root, schemas, value);
    match value {
        Value::Array(items) => {
            for (position, item) in items.iter_mut().enumerate().filter(|(_, item)| has_null_member(item)) {
                let of_item = |schema: &&'a Value| schema["prefixItems"].get(position).or(schema.get("items"));
                leave_out(root, schemas.iter().filter_map(of_item).collect(), item);
            }
        }
        Value::Object(members) => members.retain(|name, member| {
            if !member.is_null() && !has_null_member(member) {
                return true;
            }
            let fields: Vec<_> = schemas.iter().filter_map(|schema| schema["properties"].get(name)).collect();
            if member.is_null() {
                let mut variants = schemas.iter().filter_map(|schema| schema["oneOf"].as_array()).flatten();
                return variants.any(|case| variant_name(case) == Some(name))
                    || !fields.iter().any(|field| Nulls::InResults.become_absent(field));
            }
            let of_entries = schemas.iter().flat_map(|schema| {
                let by_pattern = schema["patternProperties"].as_object().into_iter().flat_map(Map::values);
                by_pattern.chain(schema.get("additionalProperties")).chain(schema.get("unevaluatedProperties"))
            });
            leave_out(root, if fields.is_empty() { of_entries.collect() } else { fields }, member);
            true
        }),
        _ => {}
    }
}

/// Looking things up in a schema is slow, so that is done only on the way to a null.
fn has_null_member(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null_member),
        Value::Object(members) => members.values().any(|member| member.is_null() || has_null_member(member)),
        _ => false,
    }
}

/// The schemas, with all that they refer to or combine, but for the variants that the value is not of.
fn that_may_hold<'a>(root: &'a Value, mut open: Vec<&'a Value>, value: &Value) -> Vec<&'a Value> {
    let mut found: Vec<&Value> = Vec::new();
    while let Some(schema) = open.pop() {
        // A schema that has no alternative is the value's own.
        let is_choice = !found.is_empty() || !open.is_empty();
        if is_choice && is_another_variant(schema, value) || found.iter().any(|known| std::ptr::eq(*known, schema)) {
            continue;
        }
        found.push(schema);
        open.extend(cases(schema));
        open.extend(schema["$ref"].as_str().and_then(|reference| follow(root, reference)));
    }
    found
}

fn follow<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let pointer = percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy();
    root.pointer(&pointer)
}

/// Whether the value lacks a field that the schema needs, or has another tag.
fn is_another_variant(schema: &Value, value: &Value) -> bool {
    let Value::Object(members) = value else { return false };
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    required.any(|name| {
        let tag = schema["properties"][name].get("const");
        members.get(name).is_none_or(|member| tag.is_some_and(|tag| tag != member))
    })
}
