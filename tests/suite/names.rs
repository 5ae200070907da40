//! Names and URIs that more than one plugin wants.

use crate::support::*;

#[test]
fn a_disputed_name_goes_to_nobody_unless_the_operator_says() {
    let bay = Bay::empty();
    [("b", "find", 2), ("a", "find", 1), ("c", "call-tool", 3)]
        .iter()
        .for_each(|(name, tool, number)| bay.put(name, &constant(tool, *number)));
    let mut client = bay.client();
    assert_eq!(client.tools(), ["a_find", "b_find", "c_call_tool"]);
    assert_has(bay.run(&["call", "find"]).failed(), "Did you mean a_find or b_find?");
    assert_eq!(client.text("b_find", json!({})), "{\"result\":2}");
    assert_eq!(client.error("tools/call", json!({ "name": "find" }))["code"], -32602);
    assert_has(&bay.status("a")["notes"], "is listed as \\\"a_find\\\"");

    // A third plugin cannot take the name that the first has been given.
    bay.put("d", &constant("a-find", 4));
    let mut client = bay.client();
    assert_eq!(client.tools(), ["a_find", "b_find", "c_call_tool", "d_a_find"]);
    assert_eq!(client.text("a_find", json!({})), "{\"result\":1}");
    bay.remove("d");

    for (settings, expected) in [
        ("[plugin.b]\nkeeps = ['find']", ["a_find", "c_call_tool", "find"]),
        ("[plugin.a]\nkeeps = ['find']\n[plugin.b]\nkeeps = ['find']", ["a_find", "b_find", "c_call_tool"]),
        ("[plugin.b]\nprefix = 'x_'\n[plugin.c]\nkeeps = ['call_tool']", ["c_call_tool", "find", "x_find"]),
    ] {
        bay.settings(settings);
        assert_eq!(bay.client().tools(), expected, "{settings}");
    }
}

#[test]
fn what_a_plugin_keeps_goes_to_no_other_while_it_loads_or_is_broken() {
    let bay = Bay::with(&["rogue"], "[plugin.keeper]\nkeeps = ['calls', 'parity://about']");
    bay.put("keeper", b"broken");
    let mut client = bay.client();
    assert_eq!(client.error("tools/call", json!({ "name": "calls" }))["code"], -32602);
    assert_eq!(client.error("resources/read", json!({ "uri": "parity://about" }))["code"], -32602);
    assert_eq!(client.text("rogue_calls", json!({})), "1");
    drop(client);
    // No cache has this one, while the other is ready at once.
    bay.put("keeper", &constant("calls", now() as u32));
    assert_has(bay.client().text("calls", json!({})), "result");
}

#[test]
fn a_disputed_uri_is_served_by_neither_unless_the_operator_says() {
    let bay = Bay::with(&["parity", "rogue"], "");
    let mut client = bay.client();
    assert_lacks(client.result("resources/list", json!({})), "parity://about");
    assert_has(&client.error("resources/read", json!({ "uri": "parity://about" }))["message"], "parity and rogue");
    assert_eq!(client.read("parity://elsewhere"), "squatted");

    bay.settings("[plugin.parity]\nkeeps = ['parity://about', 'parity://entries/{key}{?times}']");
    let mut client = bay.client();
    client.listen(&["parity://about", "parity://elsewhere"]);
    client.text("put", json!({ "key": "a", "value": "kept" }));
    assert_eq!([client.read("parity://about"), client.read("parity://entries/a")], ["parity", "kept"]);
    // Nor can one plugin announce a change to another's.
    ["parity://about", "parity://elsewhere"]
        .iter()
        .for_each(|uri| drop(client.text("announce", json!({ "uri": uri }))));
    assert_eq!(client.notice("resources/updated")["uri"], "parity://elsewhere");
}

#[test]
fn settings_refer_to_the_authors_names() {
    let bay = Bay::with(
        &["parity"],
        "[plugin.parity]\nprefix = 'p_'\nhide = ['crash', 'parity://bytes', 'crsh']\ndescribe = { echo = 'Mine.' }",
    );
    let mut client = bay.client();
    assert_eq!(client.tool("p_echo")["description"], "Mine.");
    assert_eq!(client.error("tools/call", json!({ "name": "p_crash" }))["code"], -32602);
    assert_eq!(client.error("resources/read", json!({ "uri": "parity://bytes" }))["code"], -32602);
    assert_has(
        client.result("prompts/get", json!({ "name": "p_letter", "arguments": { "to": "Ada" } })),
        "letter to Ada",
    );
    assert_has(&bay.status("parity")["notes"], "crsh");
}

#[test]
fn a_name_offered_twice_or_a_reserved_uri_fails_the_plugin() {
    let bay = Bay::empty();
    bay.put("twice", &patched(guest("rogue"), "bloat", "flood"));
    bay.put("reserved", &patched(guest("rogue"), "parity://{+anything}", "toolbay://{+nything}"));
    assert_has(&bay.status("twice")["problem"], "offered twice");
    assert_has(&bay.status("reserved")["problem"], "toolbay:// is reserved");
}

#[test]
fn an_install_and_the_list_say_once_for_each_plugin_which_names_change() {
    let bay = Bay::empty();
    bay.write("relay.wasm", guest("relay"));
    let install = |name| bay.run(&["install", "relay.wasm", "--name", name]).ok();
    assert_lacks(install("one"), "renamed");
    let said = install("two");
    let listed = bay.run(&["list"]).ok();
    for name in ["one", "two"] {
        let first = format!("The tool \"descend\" of {name} is renamed to \"{name}_descend\"");
        assert_has(&said, &first);
    }
    assert_eq!(said.matches("the same goes for 3 more; `prefix` or `keeps`").count(), 2);
    assert_eq!(listed.matches("is listed as").count(), 2);

    bay.remove("one");
    bay.settings("[plugin.two]\nenabled = false");
    assert_lacks(install("three"), "renamed");
    assert_lacks(install("two"), "renamed");
}
