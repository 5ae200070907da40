//! Filling in a plugin's form at the terminal, one field at a time.

use crate::cli::terminal;
use anyhow::Result;
use serde_json::{Map, Value, json};
use toolbay_core::catalog::schema::{Attempt, Schema, Verdict};
use toolbay_core::text::visible;

/// Returns an `ElicitResult`. Ending the input cancels the form.
pub fn fill_in(schema: &Value) -> Result<Value> {
    let fields = schema["properties"].as_object().into_iter().flatten();
    let is_required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let mut content = Map::new();
    let mut has_typed = false;
    for (name, schema) in fields {
        match (Field { name, schema, is_required: is_required(name) }).ask()? {
            Entry::Typed(value) => {
                has_typed = true;
                content.insert(name.clone(), value);
            }
            Entry::Default(value) => _ = content.insert(name.clone(), value),
            Entry::LeftOut => {}
            Entry::Cancelled => return Ok(json!({ "action": "cancel" })),
        }
    }
    // A lone yes or no is its own confirmation.
    let is_confirmed = has_typed && content.len() == 1 && content.values().all(Value::is_boolean);
    // Where nothing was typed, Enter alone must not agree to anything.
    let (choices, default) = if has_typed { ("[Y/n]", "y") } else { ("[y/N]", "n") };
    let answer = if is_confirmed { Some("y".into()) } else { terminal::ask_aside(&format!("Accept? {choices}"))? };
    Ok(match answer.as_deref().map(|answer| if answer.is_empty() { default } else { answer }) {
        Some(answer) if terminal::is_yes(answer) => json!({ "action": "accept", "content": content }),
        Some(_) => json!({ "action": "decline" }),
        None => json!({ "action": "cancel" }),
    })
}

enum Entry {
    Typed(Value),
    Default(Value),
    LeftOut,
    Cancelled,
}

struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

impl Field<'_> {
    /// Asks again after a slip.
    fn ask(&self) -> Result<Entry> {
        loop {
            let Some(typed) = terminal::ask_aside(&self.question())? else { return Ok(Entry::Cancelled) };
            let value = match self.schema.get("default") {
                _ if !typed.is_empty() => self.read(&typed),
                Some(default) => return Ok(Entry::Default(default.clone())),
                None if self.is_required => Err("it is required".into()),
                None => return Ok(Entry::LeftOut),
            };
            match value {
                Ok(value) => return Ok(Entry::Typed(value)),
                Err(why) => terminal::remark(&format!("  That does not fit: {why}.")),
            }
        }
    }

    fn question(&self) -> String {
        let is_list = self.schema["type"] == "array";
        let choices = choices(if is_list { &self.schema["items"] } else { self.schema }).join(", ");
        let mut hints = Vec::from_iter(self.schema["description"].as_str().map(String::from));
        match self.schema["type"].as_str().unwrap_or_default() {
            "boolean" => hints.push("y or n".into()),
            "array" if choices.is_empty() => hints.push("a list, with commas between".into()),
            "array" => hints.push(format!("any of {choices}, with commas between")),
            _ if !choices.is_empty() => hints.push(format!("one of {choices}")),
            "string" => hints.extend(self.schema["format"].as_str().map(String::from)),
            number => hints.push(number.into()),
        }
        match self.schema.get("default") {
            Some(default) => hints.push(format!("empty for {default}")),
            None if !self.is_required => hints.push("optional".into()),
            None => {}
        }
        let label = self.schema["title"].as_str().unwrap_or(self.name);
        let hints = if hints.is_empty() { String::new() } else { format!(" ({})", hints.join("; ")) };
        format!("  {}:", visible(&format!("{label}{hints}")))
    }

    fn read(&self, typed: &str) -> Result<Value, String> {
        let value = match self.schema["type"].as_str() {
            Some("boolean") if terminal::is_yes(typed) || typed == "true" => true.into(),
            Some("boolean") if matches!(typed.to_lowercase().as_str(), "n" | "no" | "false") => false.into(),
            Some("integer" | "number") => typed.parse().map_or_else(|_| typed.into(), Value::Number),
            Some("array") => typed.split(',').map(str::trim).collect(),
            _ => typed.into(),
        };
        // What cannot be checked here, or not cheaply, is left to the plugin, which must check an answer anyway.
        let schema = Schema::new(self.schema.clone());
        if schema.verify().is_err() {
            return Ok(value);
        }
        match schema.check_lightly(Attempt::new(value, None)) {
            Verdict::Valid(checked) | Verdict::TooCostly(checked) => Ok(checked.value),
            Verdict::Invalid(why) => Err(why),
        }
    }
}

/// The values that a field offers, each with its title where it has one.
fn choices(schema: &Value) -> Vec<String> {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let titled = |case: &Value| match case["title"].as_str() {
        Some(title) => format!("{} for {title}", plain(&case["const"])),
        None => plain(&case["const"]),
    };
    match (schema["enum"].as_array(), schema["oneOf"].as_array().or(schema["anyOf"].as_array())) {
        (Some(values), _) => values.iter().map(plain).collect(),
        (None, cases) => cases.into_iter().flatten().filter(|case| case.get("const").is_some()).map(titled).collect(),
    }
}
