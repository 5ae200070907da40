//! Tools for the kinds of content, and for schemas.

use toolbay_sdk::*;

/// A PNG of one grey pixel.
pub const PIXEL: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0:~\x9bU\0\0\0\nIDATx\x9cch\0\0\0\x82\0\x81w\xcdr\xb6\0\0\0\0IEND\xaeB`\x82";
/// A WAV of no samples.
const SILENCE: &[u8] = b"RIFF$\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\x08\0data\0\0\0\0";

/// Comes first in the list, whose first tool the suite calls with no arguments.
#[tool(read_only)]
pub fn a_first_tool() -> &'static str {
    "first"
}

/// Returns text.
#[tool(read_only)]
pub fn test_simple_text() -> &'static str {
    "This is a simple text response for testing."
}

/// Returns an image.
#[tool(read_only)]
pub fn test_image_content() -> Content {
    Content::image(PIXEL, "image/png")
}

/// Returns a sound.
#[tool(read_only)]
pub fn test_audio_content() -> Content {
    Content::audio(SILENCE, "audio/wav")
}

/// Returns a resource in place.
#[tool(read_only)]
pub fn test_embedded_resource() -> Content {
    let contents = Contents::text("This is an embedded resource content.").mime_type("text/plain");
    Content::embedded("test://embedded-resource", contents)
}

/// Returns three kinds of content.
#[tool(read_only)]
pub fn test_multiple_content_types() -> Vec<Content> {
    let contents = Contents::text(json!({ "test": "data", "value": 123 }).to_string()).mime_type("application/json");
    vec![
        "Multiple content types test:".into(),
        test_image_content(),
        Content::embedded("test://mixed-content-resource", contents),
    ]
}

/// Always fails.
#[tool(read_only)]
pub fn test_error_handling() -> Result<()> {
    Err(Error::new("This tool intentionally returns an error for testing"))
}

fn contact_schema() -> Value {
    let (text, needs) = (json!({ "type": "string" }), |name: &str| json!({ "required": [name] }));
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": { "address": { "$anchor": "addressDef", "type": "object", "properties": { "street": text, "city": text } } },
        "properties": {
            "name": text,
            "address": { "$ref": "#/$defs/address" },
            "contactMethod": { "type": "string", "enum": ["phone", "email"] },
            "phone": text,
            "email": text,
        },
        "allOf": [{ "anyOf": [needs("phone"), needs("email")] }],
        "if": { "properties": { "contactMethod": { "const": "phone" } }, "required": ["contactMethod"] },
        "then": needs("phone"),
        "else": needs("email"),
        "additionalProperties": false,
    })
}

/// Tool with JSON Schema 2020-12 features
#[tool(read_only, input_schema = contact_schema())]
pub fn json_schema_2020_12_tool() -> &'static str {
    "accepted"
}

/// Has an argument that HTTP requests repeat in a header.
#[tool(read_only)]
pub fn test_routed(#[schemars(extend("x-mcp-header" = "Region"))] region: String) -> String {
    region
}
