//! Prompts and resources.

use crate::content::PIXEL;
use toolbay_sdk::*;

/// A prompt without arguments.
#[prompt]
pub fn test_simple_prompt() -> &'static str {
    "This is a simple prompt for testing."
}

/// A prompt with arguments.
#[prompt]
pub fn test_prompt_with_arguments(arg1: &str, arg2: &str) -> String {
    format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'")
}

/// A prompt with a resource in it.
#[prompt]
pub fn test_prompt_with_embedded_resource(#[serde(rename = "resourceUri")] uri: &str) -> Vec<Message> {
    let contents = Contents::text("Embedded resource content for testing.").mime_type("text/plain");
    vec![Message::user(Content::embedded(uri, contents)), Message::user("Please process the embedded resource above.")]
}

/// A prompt with an image in it.
#[prompt]
pub fn test_prompt_with_image() -> Vec<Message> {
    vec![Message::user(Content::image(PIXEL, "image/png")), Message::user("Please analyze the image above.")]
}

/// Text.
#[resource(uri = "test://static-text", mime_type = "text/plain")]
pub fn static_text() -> &'static str {
    "This is the content of the static text resource."
}

/// An image.
#[resource(uri = "test://static-binary", mime_type = "image/png")]
pub fn static_binary() -> &'static [u8] {
    PIXEL
}

/// Something to subscribe to.
#[resource(uri = "test://watched-resource", mime_type = "text/plain")]
pub fn watched() -> &'static str {
    "watched"
}

/// Data by id.
#[resource(uri = "test://template/{id}/data", mime_type = "application/json")]
pub fn template_data(id: &str) -> String {
    json!({ "id": id, "templateTest": true, "data": format!("Data for ID: {id}") }).to_string()
}
