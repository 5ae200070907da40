//! `toolbay call`, `read` and `prompt`, with a person at a terminal and without.

use crate::support::*;

/// Runs a command on a terminal at which these lines are typed. Returns what that showed, and the
/// command's own output, which goes to a file.
fn at_terminal(bay: &Bay, command: &str, typed: &[&str]) -> (String, String) {
    let line = format!("'{}' {command} > result", built("release/toolbay").display());
    let typed: String = typed.iter().map(|line| format!("{line}\n")).collect();
    let shown = Finished::of(bay.program("script").args(["-qec", &line, "/dev/null"]), &typed).ok();
    (shown, bay.read("result"))
}

#[test]
fn read_and_prompt_print_what_a_client_would_get() {
    let bay = Bay::with(&["parity"], "");
    assert_eq!(bay.run(&["read", "parity://about"]).ok(), "parity");
    assert_eq!(bay.command(&["read", "parity://bytes"]).output().unwrap().stdout, [0, 1, 255]);
    let whole: Value = bay.run(&["read", "parity://bytes", "--json"]).ok().parse().unwrap();
    assert_eq!(whole["contents"][0]["blob"], "AAH/");
    assert_has(bay.run(&["read", "other://about"]).failed(), "`toolbay list` shows what");
    assert_lacks(bay.run(&["read", "parity://entries/none"]).failed(), "`toolbay list`");
    assert_has(bay.run(&["read", "parity://vault"]).failed(), "`toolbay read` answers questions only at a terminal");

    let letter = bay.run(&["prompt", "letter", r#"{"to":"Ada"}"#]).ok();
    assert!(letter.starts_with("user: Write a plain letter to Ada.\n\nassistant: "), "{letter}");
    assert_has(bay.run(&["prompt", "letter"]).failed(), "\"to\" is required");
    assert_has(bay.run(&["prompt", "memo"]).failed(), "`toolbay list` shows what");
}

#[test]
fn a_terminal_is_shown_no_raw_bytes() {
    let bay = Bay::with(&["parity"], "");
    bay.run(&["call", "put", r#"{"key":"k","value":"a\u001b[2Jb"}"#]).ok();
    let toolbay = built("release/toolbay").display().to_string();
    let line = format!("'{toolbay}' read parity://bytes && '{toolbay}' read parity://entries/k");
    let shown = Finished::of(bay.program("script").args(["-qec", &line, "/dev/null"]), "").ok();
    assert_has(&shown, "(3 bytes of ");
    assert_has(&shown, "[2Jb");
    assert_lacks(&shown, "\u{1b}");
}

#[test]
fn every_kind_of_question_is_answered() {
    let bay = Bay::with(&["parity"], "[plugin.parity]\nallow = ['sampling', 'roots', 'url-elicitation']");
    let (shown, result) = at_terminal(&bay, "call interview", &["", "Ada", "", "perhaps", "y"]);
    assert_eq!(result, "ticket 1: Ada, sure\n");
    for part in ["[parity] Who are you?", "it is required", "Confirm (y or n):", "is not of type \"boolean\""] {
        assert_has(&shown, part);
    }
    assert_eq!(at_terminal(&bay, "call interview", &["Ada", "n"]).1, "nobody\n");
    assert_eq!(at_terminal(&bay, "call interview", &["\u{4}"]).1, "nobody\n");
    assert_eq!(at_terminal(&bay, "call escalate", &["Ada", "y", "y"]).1, "Ada went on\n");
    assert_eq!(at_terminal(&bay, "read parity://vault", &["y"]).1, "gold");

    let (shown, result) = at_terminal(&bay, "call survey", &["Roses", "/a", "/b c", "", "y"]);
    assert_eq!(result, "Roses | file:///a,file:///b%20c | opened\n");
    assert_has(shown, "parity asks the client's model");
}

#[test]
fn a_form_takes_defaults_numbers_and_choices() {
    let bay = Bay::with(&["conformance"], "");
    let (shown, result) =
        at_terminal(&bay, "call test_elicitation_sep1034_defaults", &["", "1.5", "41", "", "?", "pending", "n", ""]);
    assert_has(at_terminal(&bay, "call test_elicitation_sep1034_defaults", &[""; 6]).1, "decline");
    assert_has(&shown, "one of active, inactive, pending; empty for \"active\"");
    assert_has(result, r#"{"name":"John Doe","age":41,"score":95.5,"status":"pending","verified":false}"#);
}

#[test]
fn a_prompt_and_a_task_ask_too() {
    let bay = Bay::with(&["conformance"], "");
    assert_has(at_terminal(&bay, "prompt test_input_required_result_prompt", &["tides", ""]).1, "tides");
    assert_eq!(at_terminal(&bay, "call confirm_in_task", &["y"]).1, "true\n");
}
