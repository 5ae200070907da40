//! The plugin that the official MCP conformance suite expects a server to offer.

mod content;
mod input;
mod notices;
mod offered;
mod tasks;

use toolbay_sdk::{Manifest, Skill, export};

fn manifest(manifest: Manifest) -> Manifest {
    let skill = "---\nname: tidy-notes\ndescription: Turns rough notes into a short summary.\n---\nFollow references/style.md.\n";
    manifest
        .allow("sampling", "The suite asks for samples.")
        .allow("roots", "The suite asks for roots.")
        .skill(Skill::new(skill).file("references/style.md", "Use short sentences.\n"))
}

export!(
    content::a_first_tool, content::test_simple_text, content::test_image_content,
    content::test_audio_content, content::test_embedded_resource,
    content::test_multiple_content_types, content::test_error_handling,
    content::json_schema_2020_12_tool, content::test_routed,
    notices::test_tool_with_logging, notices::test_tool_with_progress, notices::test_logging_tool,
    notices::test_trigger_tool_change, notices::test_trigger_prompt_change,
    notices::test_reconnection,
    input::test_sampling, input::test_elicitation, input::test_elicitation_sep1034_defaults,
    input::test_elicitation_sep1330_enums, input::test_missing_capability,
    input::test_streaming_elicitation, input::elicitation, input::sampling, input::list_roots,
    input::request_state, input::tampered_state, input::multiple_inputs, input::multi_round,
    input::capabilities, input::test_input_required_result_prompt,
    tasks::greet, tasks::slow_compute, tasks::failing_job, tasks::protocol_error_job,
    tasks::multi_input, tasks::confirm_delete, tasks::test_tool_with_task, tasks::confirm_in_task,
    offered::test_simple_prompt, offered::test_prompt_with_arguments,
    offered::test_prompt_with_embedded_resource, offered::test_prompt_with_image,
    offered::static_text, offered::static_binary, offered::watched, offered::template_data;
    manifest = manifest,
);
