//! A typo in the settings, a broken file or a lost one never widens access.

use crate::support::*;
use std::fs;

const EMPTY: &str = "is missing or empty";
const BROKEN: &str = "toolbay.toml is broken";

/// A host under `--strict` that has loaded its folder, and may or may not be ready.
fn strict(bay: &Bay) -> Server {
    let server = Server::start(bay, &mut bay.command(&["serve", "--http", "0", "--strict"]));
    until("the plugin", || !server.client().tools().is_empty());
    until("the store", || !server.get("/readyz").send().unwrap().text().unwrap().contains("not been reached"));
    server
}

fn is_unready_until_mended(slip: &str, mended: &str) {
    let bay = Bay::with(&["parity"], &format!("[plugin.parity]\n{slip}"));
    let server = strict(&bay);
    assert_eq!([status(server.get("/readyz")), status(server.get("/healthz"))], [503, 200], "{slip}");
    // A host without the flag gets ready.
    bay.http(&[]);
    bay.settings(&format!("[plugin.parity]\n{mended}"));
    server.ready();
}

#[test]
fn a_typo_in_hide_fails_strict_readiness() {
    is_unready_until_mended("hide = ['crsh']", "hide = ['crash']");
}

#[test]
fn a_hidden_uri_that_nothing_matches_fails_strict_readiness() {
    is_unready_until_mended("hide = ['parity://abuot']", "hide = ['parity://about']");
}

#[test]
fn a_typo_in_tool_scopes_fails_strict_readiness() {
    is_unready_until_mended("tool_scopes = { ptu = ['write'] }", "tool_scopes = { put = ['write'] }");
}

#[test]
fn a_typo_in_the_name_of_a_table_that_guards_is_pointed_out_and_fails_strict_readiness() {
    for (table, guard) in [("ehco", "enabled = false"), ("Echo", "scopes = ['a']"), ("eco", "hide = ['fill']")] {
        let bay = Bay::with(&["echo"], &format!("[plugin.{table}]\n{guard}"));
        assert_has(bay.run(&["list"]).ok(), "if the name is a slip, echo is unguarded");
        let server = strict(&bay);
        assert_eq!(status(server.get("/readyz")), 503, "{table}");
        bay.settings(&format!("[plugin.{table}]\n{guard}\n[plugin.echo]"));
        server.ready();
    }
}

#[test]
fn a_table_that_waits_for_its_file_is_no_slip() {
    let bay = Bay::with(&["echo"], "[plugin.tracker]\nscopes = ['a']\n[plugin.echo2]\ntimeout = '1s'");
    assert_eq!(status(strict(&bay).get("/readyz")), 200);
}

#[test]
fn a_revoke_that_broken_settings_stop_says_that_the_grants_hold() {
    let bay = Bay::with(&["echo"], "[plugin.other]\nenabeld = false");
    let refusal = bay.run(&["grant", "echo", "--revoke"]).failed();
    assert_has(&refusal, "every grant still holds");
    assert_has(refusal, "enabeld");
}

#[test]
fn whatever_a_plugin_offers_may_be_named_under_strict() {
    let hide = "['crash', 'letter', 'parity://bytes', 'parity://entries/secret', 'ui://parity/chart']";
    let scopes = "{ put = ['write'], p_forget = ['write'], crash = ['write'] }";
    let bay = Bay::with(&["parity"], &format!("[plugin.parity]\nprefix = 'p_'\nhide = {hide}\ntool_scopes = {scopes}"));
    assert_eq!(status(strict(&bay).get("/readyz")), 200);
}

#[test]
fn an_update_that_renames_a_guarded_tool_fails_strict_readiness() {
    for rule in ["hide = ['create_issue']", "tool_scopes = { create_issue = ['write'] }"] {
        let bay = Bay::with(&[], &format!("[plugin.tracker]\n{rule}"));
        bay.put("tracker", &constant("create-issue", 1));
        let server = bay.http(&["--strict"]);
        let renamed = constant("open-issue", 1);
        bay.put("tracker", &renamed);
        status_when(&mut server.client(), "tracker", |plugin| {
            plugin["digest"] == digest(&renamed) || plugin["problem"].is_string()
        });
        assert_eq!(status(server.get("/readyz")), 503, "{rule}");
        bay.settings(&format!("[plugin.tracker]\n{}", rule.replace("create", "open")));
        server.ready();
    }
}

fn break_settings(bay: &Bay, client: &mut Client, text: &str) {
    client.tools();
    bay.write("plugins/toolbay.toml", text);
    until("the settings to break", || client.read("toolbay://plugins").contains(BROKEN));
}

#[test]
fn a_new_plugin_waits_while_the_settings_are_broken() {
    let meant = "[plugin.echo]\nhide = ['fill']\n";
    for broken in [format!("{meant}timeuot = '1s'\n"), String::new()] {
        let bay = Bay::with(&[], "# nothing yet");
        let mut client = bay.client();
        break_settings(&bay, &mut client, &broken);
        bay.put("echo", &guest("echo"));
        let waiting =
            status_when(&mut client, "echo", |plugin| plugin["state"] == "serving" || plugin["problem"].is_string());
        assert_eq!(client.tools(), [""; 0]);
        assert_has(&waiting["problem"], BROKEN);

        bay.settings(meant);
        let serving = status_when(&mut client, "echo", |plugin| plugin["state"] == "serving");
        assert_eq!(serving["problem"], Value::Null);
        assert_eq!(client.tools(), ["echo"]);
    }
}

#[test]
fn an_update_waits_while_the_settings_are_broken() {
    let bay = Bay::with(&[], "# nothing yet");
    bay.put("counter", &constant("number", 1));
    let mut client = bay.client();
    break_settings(&bay, &mut client, "[plugin.counter\n");
    let update = constant("number", 2);
    let is_updated = |plugin: &Value| plugin["digest"] == digest(&update);
    bay.put("counter", &update);
    let waiting = status_when(&mut client, "counter", |plugin| is_updated(plugin) || plugin["problem"].is_string());
    assert_eq!(client.text("number", json!({})), "{\"result\":1}");
    assert_has(&waiting["problem"], BROKEN);

    // These are the settings that it had, so nothing but their mending prompts another look.
    bay.settings("# nothing yet");
    status_when(&mut client, "counter", is_updated);
    assert_eq!(client.text("number", json!({})), "{\"result\":2}");
}

/// Empties the settings and then deletes them. Neither a host nor a call may start on either.
#[track_caller]
fn assert_no_start_without_settings(bay: &Bay) {
    bay.write("plugins/toolbay.toml", "");
    assert_has(bay.run(&["serve"]).failed(), EMPTY);
    assert_has(bay.run(&["call", "number"]).failed(), EMPTY);
    bay.write("plugins/toolbay.toml", "\u{feff} \r\n");
    assert_has(bay.run(&["serve"]).failed(), EMPTY);
    fs::remove_file(bay.path("plugins/toolbay.toml")).unwrap();
    assert_has(bay.run(&["serve"]).failed(), EMPTY);
    assert_has(bay.run(&["serve", "--dir", "home/../plugins"]).failed(), EMPTY);
}

#[test]
fn a_folder_that_had_a_pin_does_not_start_without_settings_and_keeps_its_pinned_copy() {
    let bay = Bay::empty();
    bay.put("counter", &constant("number", 1));
    bay.run(&["grant", "counter", "--yes"]).ok();
    let settings = bay.read("plugins/toolbay.toml");
    bay.put("counter", &constant("number", 2));
    assert_no_start_without_settings(&bay);
    bay.run(&["list"]);
    bay.settings(&settings);
    assert_eq!(called_number(&bay, &["number"]), 1);

    bay.settings("# no settings, on purpose");
    assert_eq!(called_number(&bay, &["number"]), 2);
    bay.run(&["serve"]).ok();
}

#[test]
fn a_pin_that_only_a_running_host_has_seen_counts_too() {
    let bay = Bay::with(&[], "# nothing yet");
    let wasm = constant("number", 1);
    bay.put("counter", &wasm);
    let mut client = bay.client();
    client.tools();
    bay.settings(&pin_settings("counter", &wasm));
    status_when(&mut client, "counter", |plugin| plugin["pinned"] == true);
    client.finish();
    assert_no_start_without_settings(&bay);
}

#[test]
fn a_folder_that_had_sign_in_does_not_start_without_settings() {
    let issuer = Issuer::start();
    for sign_in in [TWO_TOKENS.to_owned(), issuer.settings()] {
        let bay = Bay::with(&[], &sign_in).two_tokens();
        drop(bay.http(&[]));
        assert_no_start_without_settings(&bay);
        bay.settings("# no sign-in, on purpose");
        assert_eq!(bay.http(&[]).client().tools(), [""; 0]);
    }
}

#[test]
fn a_folder_that_never_had_pins_or_sign_in_starts_without_settings() {
    let bay = Bay::with(&[], "[plugin.counter]\ntimeout = '1m'");
    let wasm = constant("number", 1);
    bay.put("counter", &wasm);
    bay.run(&["list"]).ok();
    // The pins of another folder with the same home do not count.
    bay.write("other/counter.wasm", &wasm);
    bay.run(&["grant", "counter", "--yes", "--dir", "other"]).ok();

    bay.write("plugins/toolbay.toml", "");
    assert_eq!(bay.client().tools(), ["number"]);
    fs::remove_file(bay.path("plugins/toolbay.toml")).unwrap();
    assert_eq!(bay.client().tools(), ["number"]);
}

#[test]
fn blanking_the_settings_under_a_host_withdraws_grants_and_keeps_guards() {
    let api = GatedApi::start();
    let guards = format!("digest = '{}'\nhide = ['publish']", digest(&guest("wayward")));
    let bay = api.bay(&format!("[plugin.wayward]\n{guards}\n{}", api.grants()));
    let mut client = bay.client();
    client.text("relay", api.relay(&["/before"]));
    bay.write("plugins/toolbay.toml", "\n");
    client.process.logged("it is blank");
    client.failure("relay", api.relay(&["/after"]));
    assert_eq!(api.got_the_secret(), ["/before"]);
    assert!(client.tool("publish").is_null());
    assert_has(bay.run(&["serve"]).failed(), EMPTY);
}
