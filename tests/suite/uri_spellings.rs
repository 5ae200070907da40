//! `hide` and `keeps` cover a URI however it is spelled.

use crate::support::*;

const SECRET: &str = "wayward://files/team/secret";

const SAME: [&str; 12] = [
    SECRET,
    "wayward://files/team/%73ecret",
    "wayward://files/team%2Fsecret",
    "wayward://files/team%2fsecret",
    "wayward://files/team/secret?version=1",
    "wayward://files/team/secret?undeclared",
    "wayward://files/team/secret?",
    "wayward://files/team/secret#part",
    "wayward://files/team/./secret",
    "wayward://files/other/../team/secret",
    "wayward://files/other/%2E%2e/team/secret",
    "WAYWARD://files/team/secret",
];

/// Each with the path that the plugin receives. In the order of a listing.
const DIFFERENT: [(&str, &str); 5] = [
    ("wayward://files/other/secret?version=1", "other/secret"),
    ("wayward://files/team/%2573ecret", "team/%73ecret"),
    ("wayward://files/team/%70ublic", "team/public"),
    ("wayward://files/team/Secret", "team/Secret"),
    ("wayward://files/team/secrets", "team/secrets"),
];

fn hiding(uri: &str) -> Bay {
    Bay::with(&["wayward"], &format!("[plugin.wayward]\nhide = ['{uri}']"))
}

/// Those of the URIs that can be read.
fn served<'a>(client: &mut Client, uris: &[&'a str]) -> Vec<&'a str> {
    let is_served = |uri: &&str| client.request("resources/read", json!({ "uri": uri }))["error"]["code"] != -32602;
    uris.iter().copied().filter(is_served).collect()
}

#[test]
fn no_spelling_of_a_hidden_uri_is_read_and_other_uris_are() {
    let bay = hiding(SECRET);
    let mut client = bay.client();
    for (uri, path) in DIFFERENT {
        assert_eq!(client.read(uri), path);
    }
    assert_eq!(served(&mut client, &SAME), [""; 0]);
}

#[test]
fn the_settings_may_spell_a_hidden_uri_in_any_way() {
    for hidden in ["wayward://files/team/%73ecret", "wayward://files/team/./secret", "WAYWARD://files/team/secret"] {
        let bay = hiding(hidden);
        let public = "wayward://files/team/public";
        assert_eq!(served(&mut bay.client(), &[SECRET, public]), [public], "{hidden}");
    }
}

#[test]
fn no_spelling_of_a_hidden_uri_is_listed() {
    let bay = hiding(SECRET);
    let mut client = bay.client();
    let different = DIFFERENT.map(|(uri, _)| uri);
    client.text("publish", json!({ "uris": ([&SAME[..], &different[..]].concat()) }));
    let mut listed = each(&client.result("resources/list", json!({}))["resources"], "uri");
    listed.retain(|uri| uri != "toolbay://plugins");
    assert_eq!(listed, different);
}

#[test]
fn no_subscriber_hears_of_any_spelling_of_a_hidden_uri() {
    let public = "wayward://files/team/public";
    let uris = [&SAME[..], &[public]].concat();
    for era in ERAS {
        let bay = hiding(SECRET);
        let mut client = bay.client_of(era, json!({}), &[]);
        client.listen(&uris);
        client.text("publish", json!({ "uris": uris }));
        // It was announced last, so any other notice would have come before it.
        assert_eq!(client.notice("resources/updated")["uri"], public);
    }
}

#[test]
fn every_spelling_of_a_kept_uri_goes_to_its_keeper() {
    let bay = Bay::with(&["parity", "rogue"], "[plugin.parity]\nkeeps = ['parity://entries/mine']");
    let mut client = bay.client();
    client.text("put", json!({ "key": "mine", "value": "kept" }));
    for uri in ["parity://entries/mine", "parity://entries/%6Dine", "parity://entries/mine?times=1"] {
        assert_eq!(client.read(uri), "kept");
    }
    assert_has(&client.error("resources/read", json!({ "uri": "parity://entries/mined" }))["message"], "each offer it");
}

#[test]
fn no_spelling_of_a_kept_uri_goes_to_a_rival_whether_its_keeper_serves_or_not() {
    let spellings = [
        "parity://entries/mine",
        "parity://entries/%6Dine",
        "parity://entries/mine?times=1",
        "parity://entries/mine#part",
        "parity://entries/other/../mine",
    ];
    for wasm in [b"broken".to_vec(), guest("parity-rust")] {
        let bay = Bay::with(&["rogue"], "[plugin.keeper]\nkeeps = ['parity://entries/mine']");
        bay.put("keeper", &wasm);
        let mut client = bay.client();
        // The keeper has no such entry, so whatever is served is the rival's.
        assert_eq!(served(&mut client, &spellings), [""; 0]);
        assert_eq!(client.read("parity://elsewhere"), "squatted");
    }
}
