//! Tools and a prompt that ask the client.

use toolbay_sdk::ask::{self, Answer, Kind};
use toolbay_sdk::*;

/// Asks for one required field.
pub fn field(key: &str, message: &str, name: &str, kind: &str) -> Result<Value> {
    let schema = json!({ "type": "object", "properties": { name: { "type": kind } }, "required": [name] });
    Ok(ask::form_with_schema(key, message, schema)?.accepted()?[name].take())
}

fn user_name() -> Result<String> {
    Ok(field("user_name", "What is your name?", "name", "string")?.as_str().unwrap_or_default().into())
}

fn report(message: &str, schema: Value) -> Result<String> {
    let (action, content) = match ask::form_with_schema("form", message, schema)? {
        Answer::Accepted(content) => ("accept", content),
        Answer::Declined => ("decline", json!({})),
        Answer::Cancelled => ("cancel", json!({})),
    };
    Ok(format!("Elicitation completed: action={action}, content={content}"))
}

/// Asks the client's model.
#[tool(read_only)]
pub fn test_sampling(prompt: &str) -> Result<String> {
    Ok(format!("LLM response: {}", ask::sample("sample", prompt, 100)?))
}

/// Asks the user for a name and an address.
#[tool(read_only)]
pub fn test_elicitation(message: &str) -> Result<String> {
    let text = json!({ "type": "string" });
    report(
        message,
        json!({ "type": "object", "properties": { "username": text, "email": text }, "required": ["username", "email"] }),
    )
}

/// Asks with a default for each type.
#[tool(read_only)]
pub fn test_elicitation_sep1034_defaults() -> Result<String> {
    let properties = json!({
        "name": { "type": "string", "default": "John Doe" },
        "age": { "type": "integer", "default": 30 },
        "score": { "type": "number", "default": 95.5 },
        "status": { "type": "string", "enum": ["active", "inactive", "pending"], "default": "active" },
        "verified": { "type": "boolean", "default": true },
    });
    report("Check the defaults", json!({ "type": "object", "properties": properties }))
}

/// Asks with each form of enum.
#[tool(read_only)]
pub fn test_elicitation_sep1330_enums() -> Result<String> {
    let plain = json!({ "type": "string", "enum": ["option1", "option2", "option3"] });
    let titled: Value =
        (1..=3).map(|n| json!({ "const": format!("value{n}"), "title": format!("Choice {n}") })).collect();
    let properties = json!({
        "untitledSingle": plain,
        "titledSingle": { "type": "string", "oneOf": titled },
        "legacyEnum": { "type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["Option One", "Option Two", "Option Three"] },
        "untitledMulti": { "type": "array", "items": plain },
        "titledMulti": { "type": "array", "items": { "anyOf": titled } },
    });
    report("Choose", json!({ "type": "object", "properties": properties }))
}

/// Needs sampling.
#[tool(read_only)]
pub fn test_missing_capability() -> Result<String> {
    sampling()
}

/// Reports progress, and then asks.
#[tool(read_only)]
pub fn test_streaming_elicitation() -> Result<String> {
    notify::progress(1.0, None, None);
    elicitation()
}

/// Asks for a name.
#[tool(read_only, name = "test_input_required_result_elicitation")]
pub fn elicitation() -> Result<String> {
    Ok(format!("Hello, {}!", user_name()?))
}

/// Asks for a sample.
#[tool(read_only, name = "test_input_required_result_sampling")]
pub fn sampling() -> Result<String> {
    ask::sample("capital_question", "What is the capital of France?", 100)
}

/// Asks for the roots.
#[tool(read_only, name = "test_input_required_result_list_roots")]
pub fn list_roots() -> Result<String> {
    let uris: Vec<_> = ask::roots("client_roots")?.into_iter().map(|root| root.uri).collect();
    Ok(format!("Roots: {}", uris.join(", ")))
}

/// Says whether its state came back.
#[tool(read_only, name = "test_input_required_result_request_state")]
pub fn request_state() -> Result<&'static str> {
    let mut ran_now = false;
    once("first", || {
        ran_now = true;
        Ok(())
    })?;
    field("confirm", "Please confirm", "ok", "boolean")?;
    Ok(if ran_now { "state-lost" } else { "state-ok" })
}

/// The same, for a client that alters the state.
#[tool(read_only, name = "test_input_required_result_tampered_state")]
pub fn tampered_state() -> Result<&'static str> {
    request_state()
}

/// Asks three things at once.
#[tool(read_only, name = "test_input_required_result_multiple_inputs")]
pub fn multiple_inputs() -> Result<String> {
    let (name, greeting, roots) = (user_name(), ask::sample("greeting", "Generate a greeting", 50), list_roots());
    Ok(format!("{} {} {}", greeting?, name?, roots?))
}

/// Asks twice, one after the other.
#[tool(read_only, name = "test_input_required_result_multi_round")]
pub fn multi_round() -> Result<String> {
    let name = field("step1", "Step 1: What is your name?", "name", "string")?;
    Ok(format!("{name} likes {}", field("step2", "Step 2: What is your favorite color?", "color", "string")?))
}

/// Asks only what the client can answer.
#[tool(read_only, name = "test_input_required_result_capabilities")]
pub fn capabilities() -> Result<String> {
    let asked = [ask::can(Kind::Form).then(elicitation), ask::can(Kind::Sampling).then(sampling)];
    asked.into_iter().flatten().collect()
}

/// A prompt that asks.
#[prompt]
pub fn test_input_required_result_prompt() -> Result<String> {
    Ok(format!("Context: {}", field("user_context", "What context should the prompt use?", "context", "string")?))
}
