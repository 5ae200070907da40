//! Checks every message that a test's client receives against its revision's published JSON Schema.

use super::*;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

fn validator(revision: &str, definition: &str) -> Option<Arc<jsonschema::Validator>> {
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let folder = std::env::var_os("MCP_SCHEMA_DIR").map(PathBuf::from);
        if folder.is_none() {
            // Past the test runner's capture, so that it is seen.
            _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                b"\nskipped: the check against MCP's schemas, as MCP_SCHEMA_DIR is not set\n",
            );
        }
        folder
    });
    static BUILT: LazyLock<Mutex<HashMap<String, Arc<jsonschema::Validator>>>> = LazyLock::new(Mutex::default);
    let folder = FOLDER.as_ref()?;
    let build = || {
        let mut schema: Value =
            serde_json::from_slice(&std::fs::read(folder.join(format!("{revision}.json"))).unwrap()).unwrap();
        let group = if schema["$defs"].is_object() { "$defs" } else { "definitions" };
        schema["$ref"] = format!("#/{group}/{definition}").into();
        Arc::new(jsonschema::validator_for(&schema).unwrap())
    };
    Some(BUILT.lock().unwrap().entry(format!("{revision} {definition}")).or_insert_with(build).clone())
}

fn expect(revision: &str, definition: &str, value: &Value) {
    if let Some(Err(error)) = validator(revision, definition).as_ref().map(|validator| validator.validate(value)) {
        panic!(
            "not a {definition} of {revision}: {} at {}\n{value:.2000}",
            error.masked(),
            error.instance_path(),
            value = value.to_string()
        );
    }
}

/// `method` is that of the request which the message may be answering.
pub fn check(revision: &str, method: Option<&str>, message: &Value) {
    // The oldest schemas want an id even on the error for a line that has none.
    if message["id"].is_null() && message["error"].is_object() && revision < "2025-11-25" {
        return;
    }
    expect(revision, "JSONRPCMessage", message);
    if message["method"].is_string() {
        return expect(revision, if message["id"].is_null() { "ServerNotification" } else { "ServerRequest" }, message);
    }
    let Some(result) = message.get("result") else { return };
    assert_eq!(result["resultType"].is_string(), revision == MODERN, "{result}");
    let definition = match method.unwrap_or_default() {
        _ if result["resultType"] == "input_required" => "InputRequiredResult",
        _ if result["resultType"] == "task" => "Result",
        "initialize" => "InitializeResult",
        "server/discover" => "DiscoverResult",
        "tools/list" => "ListToolsResult",
        "tools/call" => "CallToolResult",
        "resources/list" => "ListResourcesResult",
        "resources/templates/list" => "ListResourceTemplatesResult",
        "resources/read" => "ReadResourceResult",
        "prompts/list" => "ListPromptsResult",
        "prompts/get" => "GetPromptResult",
        "completion/complete" => "CompleteResult",
        "subscriptions/listen" => "SubscriptionsListenResult",
        _ => "Result",
    };
    expect(revision, definition, result);
}
