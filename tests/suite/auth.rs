//! Sign-in.

use crate::support::*;

const METADATA: &str = "resource_metadata=\"https://mcp.example.com/.well-known/oauth-protected-resource/mcp\"";

#[test]
fn only_a_current_token_of_the_issuer_for_this_server_is_accepted() {
    let issuer = Issuer::start();
    let bay = Bay::with(&["parity"], &issuer.settings()).env("TOOLBAY_LOG", "debug,cranelift=off,wasmtime=off");
    let server = bay.http(&[]);
    let metadata: Value = server.get("/.well-known/oauth-protected-resource/mcp").send().unwrap().json().unwrap();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!(AUDIENCE), &json!([issuer.mock.origin]))
    );
    let anonymous = server.client().post("tools/list", json!({}));
    assert_eq!(
        (anonymous.status().as_u16(), header(&anonymous, "www-authenticate")),
        (401, format!("Bearer realm=\"toolbay\", scope=\"mcp\", {METADATA}"))
    );

    let good = issuer.token("ada", json!({ "team": "blue", "aud": ["other", AUDIENCE] }));
    let parts: Vec<_> = good.split('.').collect();
    let forged = |header: Value| format!("{}.{}", base64url(header.to_string()), parts[1]);
    let shared = forged(json!({ "alg": "HS256", "kid": "shared" }));
    let mac =
        aws_lc_rs::hmac::sign(&aws_lc_rs::hmac::Key::new(aws_lc_rs::hmac::HMAC_SHA256, &[7; 32]), shared.as_bytes());
    let changes = [
        json!({ "aud": "https://other.example.com/mcp" }),
        json!({ "exp": now() - 600 }),
        json!({ "nbf": now() + 600 }),
        json!({ "iss": "https://other.example.com" }),
        json!({ "aud": null }),
        json!({ "exp": null }),
        json!({ "iss": null }),
        json!({ "sub": null }),
    ];
    let others = [
        forged(json!({ "alg": "none" })) + ".",
        format!("{shared}.{}", base64url(mac)),
        format!("{}.{}.{}", parts[0], issuer.token("bob", json!({})).split('.').nth(1).unwrap(), parts[2]),
        "nonsense".into(),
    ];
    for token in changes.into_iter().map(|changes| issuer.token("ada", changes)).chain(others) {
        let response = server.client().bearing(&token).post("tools/list", json!({}));
        assert_eq!(response.status(), 401, "{token}");
        assert_has(header(&response, "www-authenticate"), "error=\"invalid_token\"");
    }
    assert_eq!(Remote::new(&format!("{}?access_token={good}", server.url)).refusal("tools/list", json!({})).0, 401);

    let mut ada = server.client().bearing(&good);
    let about: Value = ada.text("whoami", json!({})).parse().unwrap();
    assert_eq!(
        (&about["caller"], &about["claims"]["team"]),
        (&json!(format!("{}#ada", issuer.mock.origin)), &json!("blue"))
    );
    assert_eq!(ada.result("resources/read", json!({ "uri": "parity://about" }))["cacheScope"], "private");
    assert_lacks(about.to_string() + &server.process.log(), parts[2]);

    issuer.rotate();
    assert_eq!(server.client().bearing(&issuer.token("ada", json!({}))).text("echo", json!({ "text": "new" })), "new");
    assert_eq!(ada.refusal("tools/list", json!({})).0, 401);
}

#[test]
fn a_missing_scope_gets_a_challenge_that_names_all_that_is_needed() {
    let issuer = Issuer::start();
    let bay = Bay::with(
        &["parity", "echo"],
        &format!(
            "{}[plugin.parity]\nprefix = 'p_'\nscopes = ['read']\ntool_scopes = {{ p_put = ['write'] }}",
            issuer.settings()
        ),
    );
    let server = bay.http(&["--tool-search"]);
    let with = |claims: Value| server.client().bearing(&issuer.token("ada", claims));
    let demanded = |client: &mut Remote, method: &str, params: Value| {
        let response = client.post(method, params);
        assert_eq!(response.status(), 403);
        let challenge = header(&response, "www-authenticate");
        assert!(challenge.contains("error=\"insufficient_scope\"") && challenge.contains(METADATA), "{challenge}");
        challenge.split("scope=\"").nth(1).unwrap().split('"').next().unwrap().to_owned()
    };
    assert_eq!(demanded(&mut with(json!({ "scope": "other" })), "tools/list", json!({})), "mcp");
    let put = json!({ "name": "p_put", "arguments": { "key": "a", "value": "1" } });
    for mut client in [with(json!({})), with(json!({})).legacy(LEGACY)] {
        assert_eq!(client.text("echo", json!({ "text": "open" })), "open");
        assert!(client.tools().contains(&"p_put".into()), "a client can step up only for what it can see");
        assert_eq!(demanded(&mut client, "tools/call", put.clone()), "mcp read write");
        assert_eq!(
            demanded(&mut client, "tools/call", json!({ "name": "call_tool", "arguments": put })),
            "mcp read write"
        );
        for uri in ["parity://about", "skill://parity-guide/SKILL.md"] {
            assert_eq!(demanded(&mut client, "resources/read", json!({ "uri": uri })), "mcp read");
        }
        assert_eq!(
            demanded(&mut client, "prompts/get", json!({ "name": "p_letter", "arguments": { "to": "A" } })),
            "mcp read"
        );
    }
    assert_eq!(
        text_of(&with(json!({ "scope": null, "scp": ["mcp", "read", "write"] })).result("tools/call", put)),
        "stored"
    );
    assert_has(with(json!({ "scope": "mcp read" })).result("resources/list", json!({})), "parity://entries/a");
    assert_lacks(with(json!({})).result("resources/list", json!({})), "parity://entries/a");
}

#[test]
fn a_session_belongs_to_its_caller_and_a_stream_ends_with_its_token() {
    let issuer = Issuer::start();
    let bay = Bay::with(&[], &issuer.settings());
    let server = bay.http(&[]);
    let mut session = server.client().bearing(&issuer.token("ada", json!({}))).legacy(LEGACY);
    let stranger = session.bearing(&issuer.token("bob", json!({})));
    assert_eq!(
        [stranger.clone().refusal("ping", json!({})).0, status(stranger.bare("GET")), status(stranger.bare("DELETE"))],
        [404; 3]
    );
    session.result("ping", json!({}));
    // Thirty seconds are allowed for clocks that differ.
    let mut brief = server.client().bearing(&issuer.token("ada", json!({ "exp": now() - 26 })));
    assert!(brief.listen(json!({})).last().unwrap()["result"].is_object());
}

#[test]
fn static_tokens_must_exist_and_can_be_changed_while_running() {
    let bay = Bay::with(&["parity"], "[[auth.token]]\nname = 'ci'\nfrom_file = '../token'");
    assert_has(bay.run(&["serve", "--http", "0"]).failed(), "the token \"ci\": its file is missing");
    bay.write("token", "the-first-long-token\n");
    let server = bay.http(&[]);
    assert_has(server.client().bearing("the-first-long-token").text("whoami", json!({})), "token:ci");
    for replacement in ["the-second-long-token", ""] {
        bay.write("token", replacement);
        assert_eq!(
            ["the-first-long-token", ""].map(|token| server.client().bearing(token).refusal("tools/list", json!({})).0),
            [401; 2]
        );
    }
}
