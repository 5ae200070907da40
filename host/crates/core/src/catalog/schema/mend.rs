//! Two slips that clients make in arguments: `null` for a field that they mean to leave out, and a
//! value written as a string of JSON.

use super::{Leniency, follow};
use crate::model::json;
use serde_json::Value;

/// How many alternatives of one schema are looked at.
const MOST_BRANCHES: usize = 64;

struct Mender<'a> {
    root: &'a Value,
    elements: usize,
    steps: usize,
    changed: bool,
    inexact: Option<json::Inexact>,
}

/// Returns whether the value changed.
pub fn mend(root: &Value, value: &mut Value, leniency: Leniency) -> Result<bool, json::Inexact> {
    let mut mender = Mender { root, elements: leniency.elements, steps: 1_000_000, changed: false, inexact: None };
    mender.mend(vec![root], value, 0);
    mender.inexact.map_or(Ok(mender.changed), Err)
}

impl<'a> Mender<'a> {
    /// The schemas, and all that they refer to or combine.
    fn branches(&mut self, mut found: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut at = 0;
        while let Some(schema) = found.get(at).copied().filter(|_| found.len() < MOST_BRANCHES && self.steps > 0) {
            // An anchor is found by searching the whole schema.
            let is_anchor = schema["$ref"].as_str().is_some_and(|reference| !reference.contains('/'));
            let listed = schema["enum"].as_array().map_or(0, Vec::len);
            self.steps = self.steps.saturating_sub(if is_anchor { 1000 } else { 1 + listed / 16 });
            found.extend(follow(self.root, &schema["$ref"]));
            found.extend(
                ["allOf", "anyOf", "oneOf"]
                    .iter()
                    .filter_map(|keyword| schema[keyword].as_array())
                    .flatten()
                    .take(MOST_BRANCHES),
            );
            at += 1;
        }
        found
    }

    fn mend(&mut self, schemas: Vec<&'a Value>, value: &mut Value, depth: usize) {
        if schemas.is_empty() || self.steps == 0 {
            return;
        }
        let branches = self.branches(schemas);
        if let Value::String(text) = value
            && rules_out(&branches, "string", Value::is_string)
        {
            let extent = json::measure(text.as_bytes());
            if let Some(left) = self.elements.checked_sub(extent.elements).filter(|_| depth + extent.depth < 100)
                && let Ok(parsed) = json::parse(text)
            {
                if let Err(inexact) = json::check_integers(text) {
                    self.inexact = Some(inexact);
                }
                *value = parsed;
                self.elements = left;
                self.changed = true;
            }
        }
        let within = |keyword: &str, name: Option<&str>| -> Vec<&'a Value> {
            branches
                .iter()
                .filter_map(|branch| name.map_or(branch.get(keyword), |name| branch[keyword].get(name)))
                .collect()
        };
        match value {
            Value::Array(items) => {
                for (position, item) in items.iter_mut().enumerate() {
                    let of_item = |branch: &&'a Value| branch["prefixItems"].get(position).or(branch.get("items"));
                    self.mend(branches.iter().filter_map(of_item).collect(), item, depth + 1);
                }
            }
            Value::Object(members) => members.retain(|name, member| {
                let scanned: usize =
                    branches.iter().map(|branch| 1 + branch["required"].as_array().map_or(0, Vec::len) / 16).sum();
                let Some(left) = self.steps.checked_sub(scanned) else { return true };
                self.steps = left;
                let schemas = within("properties", Some(name));
                let requires =
                    |names: &Value| names.as_array().is_some_and(|names| names.iter().any(|required| required == name));
                let required = || within("required", None).into_iter().any(requires);
                if member.is_null() && !required() && rules_out(&self.branches(schemas.clone()), "null", Value::is_null)
                {
                    self.changed = true;
                    return false;
                }
                // The null of a map's entry is a value, so only what is within an entry is mended.
                let schemas = if schemas.is_empty() { of_entries(&branches) } else { schemas };
                self.mend(schemas, member, depth + 1);
                true
            }),
            _ => {}
        }
    }
}

/// The schemas that a member may have if no branch names it. There are none if it may be anything.
fn of_entries<'a>(branches: &[&'a Value]) -> Vec<&'a Value> {
    let mut schemas = Vec::new();
    for branch in branches.iter().filter(|branch| branch["type"] == "object") {
        let patterns = branch["patternProperties"].as_object();
        match branch.get("additionalProperties") {
            _ if patterns.is_some_and(|patterns| patterns.len() > 1) => return Vec::new(),
            Some(Value::Bool(false)) => {}
            Some(schema) if ["type", "$ref", "anyOf", "oneOf"].iter().any(|key| schema.get(key).is_some()) => {
                schemas.push(schema);
            }
            _ => return Vec::new(),
        }
        schemas.extend(patterns.into_iter().flat_map(|patterns| patterns.values()));
    }
    schemas
}

/// Whether the schemas say which types they take, and none takes this one.
fn rules_out(branches: &[&Value], name: &str, is_one: fn(&Value) -> bool) -> bool {
    let takes = branches.iter().filter_map(|branch| match (&branch["enum"], branch.get("const"), &branch["type"]) {
        (Value::Array(values), ..) => Some(values.iter().any(is_one)),
        (_, Some(value), _) => Some(is_one(value)),
        (.., Value::Array(types)) => Some(types.iter().any(|ty| ty == name)),
        (.., Value::String(ty)) => Some(ty == name),
        _ => None,
    });
    takes.reduce(|a, b| a || b) == Some(false)
}
