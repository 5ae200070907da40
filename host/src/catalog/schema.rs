//! Validation against a stranger's JSON Schema, in bounded time and without leaving the process.

mod cost;
mod mend;

use crate::text::{shortened, visible};
use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;
use std::sync::{Arc, OnceLock};

const MOST_SUBSCHEMAS: usize = 10_000;
const MOST_PATTERNS: usize = 128;
const DEEPEST: usize = 32;
const LONGEST_NAME: usize = 256;
/// Each is found by a search of the whole schema.
const MOST_ANCHOR_REFERENCES: usize = 32;
/// Steps of validation: how many may run on the caller's thread, and how many at all.
const LIGHT: usize = 20_000;
const MOST: usize = 10_000_000;

/// The keywords whose members are schemas under names of the author's choice.
const NAMING: [&str; 6] =
    ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

pub struct Schema {
    root: Value,
    validator: OnceLock<Result<Validator, String>>,
}

/// What a client may have meant by an argument that does not pass as it is.
#[derive(Clone, Copy)]
pub struct Leniency {
    /// Bounds the JSON that is found inside strings.
    pub elements: usize,
}

pub struct Checked {
    pub value: Value,
    pub mended: bool,
}

/// Visits a schema and every schema within it, each with its depth.
pub fn walk<'a>(schema: &'a Value, visit: &mut impl FnMut(&'a Value, usize)) {
    let mut open = vec![(schema, 0)];
    while let Some((schema, depth)) = open.pop() {
        visit(schema, depth);
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let children: Vec<&Value> = match (keyword.as_str(), value) {
                (keyword, Value::Object(named)) if NAMING.contains(&keyword) => named.values().collect(),
                ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(listed)) => {
                    listed.iter().collect()
                }
                (
                    "items"
                    | "additionalItems"
                    | "unevaluatedItems"
                    | "contains"
                    | "additionalProperties"
                    | "unevaluatedProperties"
                    | "propertyNames"
                    | "not"
                    | "if"
                    | "then"
                    | "else"
                    | "contentSchema",
                    single,
                ) => vec![single],
                _ => continue,
            };
            open.extend(children.into_iter().map(|child| (child, depth + 1)));
        }
    }
}

/// Follows a reference within the schema: `#`, `#/a/pointer` or `#anchor`.
pub fn follow<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    let fragment = percent_encoding::percent_decode_str(reference.as_str()?.strip_prefix('#')?).decode_utf8().ok()?;
    root.pointer(&fragment).or_else(|| {
        let mut found = Vec::new();
        walk(root, &mut |schema, _| found.extend((schema["$anchor"] == *fragment).then_some(schema)));
        found.pop().filter(|_| found.is_empty())
    })
}

impl Schema {
    pub fn new(root: Value) -> Self {
        Self { root, validator: OnceLock::new() }
    }

    /// Whether the schema is fit to use. The error completes a sentence about it.
    pub fn verify(&self) -> Result<(), String> {
        let mut all = Vec::new();
        walk(&self.root, &mut |schema, depth| all.push((schema, depth)));
        let patterns = all.iter().map(|(schema, _)| cost::patterns(schema).count()).sum::<usize>();
        if all.len() > MOST_SUBSCHEMAS || patterns > MOST_PATTERNS || all.iter().any(|(_, depth)| *depth > DEEPEST) {
            return Err(format!(
                "is too large: it may have {MOST_SUBSCHEMAS} parts, {MOST_PATTERNS} patterns and {DEEPEST} levels"
            ));
        }
        let references = all.iter().filter_map(|(schema, _)| schema["$ref"].as_str());
        let groups = all.iter().flat_map(|(schema, _)| NAMING.iter().filter_map(|keyword| schema[keyword].as_object()));
        let mut names = groups.flat_map(|group| group.keys()).map(String::as_str).chain(references.clone());
        if names.any(|name| name.len() > LONGEST_NAME)
            || references.filter(|reference| reference.len() > 1 && !reference.starts_with("#/")).count()
                > MOST_ANCHOR_REFERENCES
        {
            return Err(format!(
                "has a name or reference of over {LONGEST_NAME} bytes, or over {MOST_ANCHOR_REFERENCES} references to anchors"
            ));
        }
        let parts: std::collections::HashSet<_> = all.iter().map(|(schema, _)| std::ptr::from_ref(*schema)).collect();
        for (schema, depth) in &all {
            // These change what a reference means, which the estimate of cost must know for certain.
            let rebases = *depth > 0 && (schema["$id"].is_string() || schema["id"].is_string());
            if rebases || schema.get("$dynamicRef").or(schema.get("$recursiveRef")).is_some() {
                return Err("uses $dynamicRef, $recursiveRef or an inner $id, which Toolbay does not follow".into());
            }
            if let Some(reference) = schema.get("$ref")
                && !follow(&self.root, reference).is_some_and(|target| parts.contains(&std::ptr::from_ref(target)))
            {
                return Err(format!(
                    "refers to {}, which is not a schema within it",
                    shortened(&reference.to_string(), 200)
                ));
            }
        }
        let mut budget = cost::Budget::new(&self.root, MOST / 10);
        if !all.iter().all(|(schema, _)| budget.covers(schema, &Value::Null)) {
            return Err("has references that loop or multiply without bound".into());
        }
        self.validator().map(drop)
    }

    fn validator(&self) -> Result<&Validator, String> {
        let build = || {
            let patterns = PatternOptions::fancy_regex()
                .backtrack_limit(cost::BACKTRACKS)
                .size_limit(1 << 20)
                .dfa_size_limit(256 << 10);
            let options = jsonschema::options().offline().with_pattern_options(patterns).should_validate_formats(false);
            options.build(&self.root).map_err(|error| {
                format!("is not valid at {:?}: {}", error.instance_path().as_str(), shortened(&error.to_string(), 300))
            })
        };
        self.validator.get_or_init(build).as_ref().map_err(String::clone)
    }

    /// The error says which fields are wrong and what was expected.
    pub async fn check(self: &Arc<Self>, value: Value, leniency: Option<Leniency>) -> Result<Checked, String> {
        let too_costly = "checking it against the schema would take too long";
        match self.check_within(LIGHT, Checked { value, mended: false }, leniency) {
            Ok(verdict) => verdict,
            Err(unchecked) => {
                let schema = self.clone();
                let verdict = tokio::task::spawn_blocking(move || schema.check_within(MOST, unchecked, leniency).ok());
                verdict.await.ok().flatten().unwrap_or(Err(too_costly.into()))
            }
        }
    }

    /// Gives the value back if it needs more steps.
    fn check_within(
        &self,
        steps: usize,
        mut checked: Checked,
        leniency: Option<Leniency>,
    ) -> Result<Result<Checked, String>, Checked> {
        let validator = match self.validator() {
            Ok(validator) => validator,
            Err(why) => return Ok(Err(format!("the schema {why}"))),
        };
        let mut budget = cost::Budget::new(&self.root, steps);
        if !budget.covers(&self.root, &checked.value) {
            return Err(checked);
        }
        if validator.is_valid(&checked.value) {
            return Ok(Ok(checked));
        }
        if let Some(leniency) = leniency.filter(|_| !checked.mended)
            && mend::mend(&self.root, &mut checked.value, leniency)
        {
            return self.check_within(steps, Checked { mended: true, ..checked }, None);
        }
        // Errors are gathered all at once, so a large value gets only its first.
        let reasons: Vec<String> = match steps - budget.left() <= LIGHT {
            true => validator.iter_errors(&checked.value).take(5).map(|error| self.explain(&error)).collect(),
            false if steps - budget.left() <= MOST / 20 => {
                validator.validate(&checked.value).err().iter().map(|error| self.explain(error)).collect()
            }
            false => vec!["it does not match the schema".into()],
        };
        Ok(Err(reasons.join("; ")))
    }

    fn explain(&self, error: &ValidationError) -> String {
        let given = match &**error.instance() {
            Value::Object(_) => "the object".into(),
            Value::Array(_) => "the list".into(),
            Value::String(text) => format!("{:?}", shortened(text, 60)),
            simple => simple.to_string(),
        };
        let mut reason = error.masked_with(given).to_string();
        if let ValidationErrorKind::AnyOf { .. } | ValidationErrorKind::OneOfNotValid { .. } = error.kind()
            && let Some(choices) = self.root.pointer(error.schema_path().as_str())
        {
            reason = format!("{reason}: {}", shortened(&choices.to_string(), 500));
        }
        let field = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
        let reason = if field.is_empty() { reason } else { format!("`{}`: {reason}", shortened(&field, 200)) };
        visible(&shortened(&reason, 600)).into_owned()
    }
}
