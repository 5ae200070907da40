//! Lists that leave out what a caller's scopes do not allow.

use crate::support::*;

const GUARDS: &str = "[plugin.parity]\nscopes = ['team']\ntool_scopes = { put = ['write'] }";

fn tokens(bobs_scopes: &str) -> String {
    format!(
        "[[auth.token]]\nname = 'ada'\nfrom_env = 'ADA'\nscopes = ['team']\n[[auth.token]]\nname = 'bob'\nfrom_env = 'BOB'\nscopes = [{bobs_scopes}]"
    )
}

/// All that a caller can find without calling a plugin.
fn everything_found_by(client: &mut Remote) -> String {
    let lists =
        ["server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "skills/list"];
    let mut found: Vec<_> = lists.iter().map(|method| client.result(method, json!({}))).collect();
    found.push(client.call("search_tools", json!({ "query": "stores a value" })));
    found.push(client.read("toolbay://plugins").parse().unwrap());
    for (method, uri) in
        [("skills/get", "skill://parity-guide/SKILL.md"), ("resources/directory/read", "skill://parity-guide")]
    {
        found.push(client.request(method, json!({ "uri": uri }))["result"].take());
    }
    Value::from(found).to_string()
}

#[test]
fn a_static_token_is_listed_only_what_it_may_use() {
    let bay = Bay::with(&["parity", "direct"], &format!("{}\n{GUARDS}", tokens(""))).two_tokens();
    let server = bay.http(&["--tool-search"]);
    let (mut ada, mut bob) = server.two_callers();
    let (of_ada, of_bob) = (everything_found_by(&mut ada), everything_found_by(&mut bob));
    for part in [
        "Use parity",
        "\"interview\"",
        "\"letter\"",
        "parity://about",
        "parity://entries",
        "\"skill\":",
        "inode/directory",
    ] {
        assert_has(&of_ada, part);
    }
    assert_lacks(&of_ada, "\"put\"");
    assert_has(&of_bob, "\"exchange\"");
    assert_lacks(&of_bob, "parity");
    assert_eq!(ada.refusal("tools/call", json!({ "name": "put" })).0, 403);

    let listed = bay.run(&["list"]).ok();
    assert_has(&listed, "scopes      team\n");
    assert_has(&listed, "scopes      write for put");
}

#[test]
fn a_client_hears_when_its_token_or_a_plugin_gets_other_scopes() {
    let bay = Bay::with(&["parity"], &format!("{}\n{GUARDS}", tokens(""))).two_tokens();
    let server = bay.http(&[]);
    let mut bob = server.two_callers().1;
    assert_eq!(bob.tools(), Vec::<String>::new());
    let mut notices = bob.listen(json!({ "toolsListChanged": true }));
    for (guards, has_put) in [(GUARDS, false), ("[plugin.parity]\nscopes = ['team']", true)] {
        bay.settings(&format!("{}\n{guards}", tokens("'team'")));
        assert_eq!(notices.next().unwrap()["method"], "notifications/tools/list_changed");
        let tools = bob.tools();
        assert_eq!((tools.contains(&"get".into()), tools.contains(&"put".into())), (true, has_put));
    }
}

#[test]
fn an_issuers_caller_sees_what_it_could_step_up_to_unless_the_settings_say_otherwise() {
    let issuer = Issuer::start();
    for (setting, sees_put) in [("", true), ("list_by_scopes = true", false)] {
        let bay = Bay::with(&["parity"], &format!("{}\n{setting}\n{GUARDS}", issuer.settings()));
        let server = bay.http(&[]);
        let tools = server.client().bearing(&issuer.token("ada", json!({ "scope": "mcp team" }))).tools();
        assert_eq!((tools.contains(&"get".into()), tools.contains(&"put".into())), (true, sees_put));
    }
}
