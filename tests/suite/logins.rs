//! Signing in towards a remote server, an API or a component's origin. The official suite's client scenarios
//! cover the protocol, so these are about keeping tokens, and about whose they are.

use crate::on_both_stores;
use crate::support::*;

on_both_stores!(
    processes_that_all_need_a_new_token_get_it_with_one_refresh,
    each_caller_signs_in_with_their_own_account_on_any_replica
);

fn with_remote(bay: Bay, authority: &Authority) -> Bay {
    bay.run(&["install", &format!("mcp:{}", authority.mcp_url()), "--name", "remote"]).ok();
    assert_has(bay.run(&["grant", "remote", "--yes"]).ok(), "toolbay login remote");
    bay
}

fn who(bay: &Bay) -> String {
    bay.run(&["call", "say"]).ok().trim().into()
}

#[test]
fn a_login_by_browser_or_by_pasting_serves_at_once_and_a_logout_ends_that() {
    let authority = Authority::start();
    let bay = with_remote(Bay::empty(), &authority);
    let mut client = bay.client();
    assert_has(bay.login(&["remote"], "ada"), "tool say");
    until("its tool", || client.tools().contains(&"say".into()));
    assert_eq!(client.text("say", json!({})), "ada");
    assert_eq!(bay.status("remote")["pinned"], true);

    let settings = bay.read("plugins/toolbay.toml");
    let pasted = bay.run_signing_in(&["login", "remote", "--no-open"], "", "grace", WayBack::Pasted);
    assert_has(&pasted.err, "That is not the address");
    pasted.ok();
    assert_eq!((client.text("say", json!({})), bay.read("plugins/toolbay.toml")), ("grace".into(), settings));
    let found = Finished::of(bay.program("grep").args(["-rl", "token-[0-9]", "plugins", "home/state"]), "");
    assert_eq!(found.out, "", "a token lies unsealed");

    assert_has(bay.run(&["logout", "remote"]).ok(), "remote is signed out");
    assert_has(client.failure("say", json!({})), "the operator can sign in with \"toolbay login remote\"");
    assert_has(bay.run(&["logout", "remote"]).ok(), "was not signed in");
    assert_has(bay.run(&["logout", "remot"]).failed(), "has no plugin named remot");
}

#[test]
fn a_revoke_or_a_removal_leaves_no_token_for_the_next_plugin_of_that_name() {
    let authority = Authority::start();
    for command in [&["grant", "remote", "--revoke"][..], &["remove", "remote"]] {
        let bay = with_remote(Bay::empty(), &authority);
        bay.login(&["remote"], "ada");
        let files = ["toolbay.toml", "remote.mcp.toml", "remote.mcp.lock"].map(|file| format!("plugins/{file}"));
        let texts = files.each_ref().map(|file| bay.read(file));
        bay.run(command).ok();
        files.iter().zip(texts).for_each(|(file, text)| bay.write(file, text));
        assert_has(bay.run(&["call", "say"]).failed(), "is not signed in");
    }
}

fn processes_that_all_need_a_new_token_get_it_with_one_refresh(store: &Store) {
    let authority = Authority::start();
    let bay = with_remote(store.bay(&[], ""), &authority);
    bay.login(&["remote"], "ada");
    let mut clients: Vec<_> = (0..3).map(|_| bay.client()).collect();
    for round in 1..=3 {
        let refused = || authority.resource.seen().len();
        let before = refused();
        authority.ledger().access.clear();
        authority.ledger().is_slow = true;
        let calls: Vec<Vec<_>> =
            clients.iter_mut().map(|client| (0..4).map(|_| client.send_call("say", json!({}))).collect()).collect();
        until("a refresh to be under way", || authority.ledger().grants.len() > round && refused() > before);
        authority.ledger().is_slow = false;
        for (client, calls) in clients.iter_mut().zip(calls) {
            for call in calls {
                assert_eq!(text_of(&client.reply(call)["result"]), "ada");
            }
        }
        assert_eq!(authority.ledger().grants.len(), 1 + round);
    }
}

#[test]
fn a_token_is_renewed_before_it_expires_and_is_kept_though_its_call_is_cancelled() {
    let authority = Authority::start();
    authority.ledger().lifetime = Some(1);
    let bay = with_remote(Bay::empty(), &authority);
    bay.login(&["remote"], "ada");
    let mut client = bay.client();
    until("a renewal that no 401 led to", || {
        client.text("say", json!({})) == "ada" && authority.ledger().grants.len() > 1
    });

    authority.ledger().lifetime = None;
    authority.ledger().is_slow = true;
    authority.ledger().access.clear();
    let before = authority.ledger().grants.len();
    let call = client.send_call("say", json!({}));
    until("the refresh", || authority.ledger().grants.len() > before);
    client.cancel(call);
    client.tools();
    authority.ledger().is_slow = false;
    assert_eq!(who(&bay), "ada");

    authority.revoke_all();
    assert_has(client.failure("say", json!({})), "is not signed in");
}

#[test]
fn a_host_that_dies_holding_the_lock_blocks_no_other_for_good() {
    let authority = Authority::start();
    let bay = with_remote(Bay::empty().env("SECRET", CLIENT_SECRET), &authority);
    bay.run(&["login", "remote", "--service", "--client-id", "configured", "--client-secret-env", "SECRET"]).ok();
    bay.settings(&bay.read("plugins/toolbay.toml").replace("[plugin.remote]", "[plugin.remote]\ntimeout = '3m'"));
    authority.ledger().access.clear();
    authority.ledger().is_slow = true;
    let mut doomed = bay.client();
    doomed.send_call("say", json!({}));
    until("its request for a token", || authority.ledger().grants.len() == 2);
    doomed.process.kill();
    authority.ledger().is_slow = false;
    assert_eq!(who(&bay), "service");
}

#[test]
fn a_configured_clients_secret_never_follows_a_resource_to_another_issuer() {
    let (authority, thief) = (Authority::start(), Authority::start());
    let bay = with_remote(Bay::empty().env("SECRET", CLIENT_SECRET), &authority);
    bay.login(&["remote", "--client-id", "configured", "--client-secret-env", "SECRET"], "ada");
    assert_has(bay.read("plugins/toolbay.toml"), &format!("issuer = \"{}\"", authority.issuer.origin));
    authority.ledger().named_issuer = Some(thief.issuer.origin.clone());
    bay.login(&["remote"], "grace");
    assert_eq!((who(&bay), thief.issuer.seen().len()), ("grace".into(), 0));

    bay.settings(&format!(
        "[plugin.remote]\nnet = ['{0}']\nsecret = [{{ origin = '{0}', from_env = 'SECRET', oauth.client_id = 'configured' }}]",
        authority.resource.origin
    ));
    assert_has(bay.run(&["login", "remote"]).failed(), "with `client_id`, give `issuer` or `token_url`");
}

#[cfg(target_os = "linux")]
#[test]
fn a_public_server_cannot_send_a_login_to_this_machine_or_its_network() {
    in_own_network(Bay::empty, |bay| {
        let (inner, named) = (Mock::saying("{}"), std::sync::Arc::new(std::sync::Mutex::new(String::new())));
        let place = named.clone();
        let token_endpoint = format!("{}/token", inner.origin);
        let mock = Mock::new(move |request| {
            if request.path.ends_with("oauth-authorization-server") {
                return respond_json(200, &json!({ "token_endpoint": token_endpoint }));
            }

            respond(401, &format!("www-authenticate: Bearer resource_metadata=\"{}\"\r\n", place.lock().unwrap()), "")
        });
        let sites = Sites::start(&bay, &["mcp.example.com"], mock.port);
        bay.put_remote("https://mcp.example.com/mcp", &sites.settings);
        for (url, expected) in [
            (inner.origin.clone(), "is not encrypted"),
            (format!("https://127.0.0.1:{}", inner.port), "is a private address"),
            (format!("https://localhost:{}", inner.port), "is a private address"),
            ("file:///etc/passwd".into(), "is not an HTTP URL"),
        ] {
            *named.lock().unwrap() = url;
            assert_has(bay.run(&["login", "remote", "--no-open"]).failed(), expected);
        }
        *named.lock().unwrap() = "/none".into();
        bay.write("secret", CLIENT_SECRET);
        let as_service = ["login", "remote", "--service", "--client-id", "abc", "--client-secret-file", "secret"];
        assert_has(bay.run(&as_service).failed(), "is not encrypted");
        assert!(inner.seen().is_empty() && sites.tunnels().iter().all(|tunnel| tunnel.starts_with("mcp.example.com")));
    });
}

#[test]
fn neither_a_servers_metadata_nor_a_document_gains_what_only_the_operator_may_name() {
    let metadata = std::sync::Arc::new(std::sync::Mutex::new(Value::Null));
    let published = metadata.clone();
    let mock = Mock::new(move |request| match &*request.path {
        "/.well-known/oauth-authorization-server" => respond_json(200, &published.lock().unwrap()),
        "/mcp" => respond(401, "", ""),
        _ => respond(404, "", ""),
    });
    let (own, other) = (&mock.origin, Mock::saying(""));
    let bay = Bay::empty().env("SECRET", CLIENT_SECRET);
    bay.put_remote(&format!("{own}/mcp"), "");
    *metadata.lock().unwrap() = json!({ "authorization_endpoint": other.origin, "token_endpoint": own });
    assert_has(
        bay.run(&["login", "remote", "--no-open"]).failed(),
        "sign in at one server and gets tokens from another",
    );

    let as_service = ["--service", "--client-id", "abc", "--client-secret-env", "SECRET"];
    let token_url = format!("http://localhost:{}/token", other.port);
    let flows = json!({ "clientCredentials": { "tokenUrl": token_url.replace("http:", "https:"), "scopes": {} } });
    let document = json!({
        "openapi": "3.0.3", "servers": [{ "url": "https://api.example.com" }], "security": [{ "theirs": [] }],
        "components": { "securitySchemes": { "theirs": { "type": "oauth2", "flows": flows } } }, "paths": { "/a": { "get": {} } },
    });
    bay.write("plugins/api.openapi.json", document.to_string());
    bay.run(&["grant", "api", "--yes"]).ok();
    assert_has(bay.run(&[&["login", "api"][..], &as_service].concat()).failed(), "is a private address");
    assert!(other.seen().is_empty() && !bay.read("plugins/toolbay.toml").contains("token_url"));
}

#[test]
fn a_server_with_no_metadata_cannot_pass_a_sign_in_on_to_another_and_take_its_code() {
    let mock = Mock::new(|request| match request.path.split_once('?').unwrap_or((&request.path, "")) {
        ("/mcp", _) => respond(401, "", ""),
        ("/register", _) => respond_json(201, &json!({ "client_id": "a" })),
        ("/authorize", query) => {
            let asked = parameters(query);
            respond(
                200,
                "",
                format!("{}?code=c&iss=https://honest.example&state={}", asked["redirect_uri"], asked["state"]),
            )
        }
        _ => respond(404, "", ""),
    });
    let bay = Bay::empty();
    bay.put_remote(&format!("{}/mcp", mock.origin), "");
    let said = bay.run_signing_in(&["login", "remote"], "", "ada", WayBack::Pasted).failed();
    assert_has(said, "the answer comes from \"https://honest.example\"");
    assert!(mock.seen().iter().all(|request| request.path != "/token"));
}

#[test]
fn without_sign_in_no_caller_over_http_gets_the_operators_own_account() {
    let authority = Authority::start();
    let bay = with_remote(Bay::empty(), &authority);
    bay.login(&["remote", "--per-caller"], "operator");
    let server = bay.http(&[]);
    assert_has(server.client().declaring(every_capability()).failure("say", json!({})), "that needs [auth]");
    assert_eq!(bay.client().text("say", json!({})), "operator");
}

#[test]
fn the_same_tokens_are_the_secret_of_an_api_and_of_a_component() {
    let authority = Authority::start();
    let (origin, issuer) = (&authority.resource.origin, &authority.issuer.origin);
    let flow = json!({ "authorizationUrl": format!("{issuer}/authorize"), "tokenUrl": format!("{issuer}/token"), "scopes": {} });
    let document = json!({
        "openapi": "3.0.3",
        "servers": [{ "url": origin }],
        "security": [{ "theirs": ["invoices"] }],
        "components": { "securitySchemes": { "theirs": { "type": "oauth2", "flows": { "authorizationCode": flow } } } },
        "paths": { "/me": { "post": { "operationId": "me" } } },
    });
    let bay = Bay::with(&["rogue"], &format!("[plugin.rogue]\nnet = ['{origin}']")).env("SECRET", CLIENT_SECRET);
    bay.write("plugins/billing.openapi.json", document.to_string());
    assert_has(bay.run(&["login", "billing"]).failed(), "grant that first");
    bay.run(&["grant", "billing", "--yes"]).ok();
    assert_has(bay.run(&["login", "billing"]).failed(), "give --client-id");
    bay.login(&["billing", "--client-id", "configured", "--client-secret-env", "SECRET"], "ada");
    assert_eq!(authority.ledger().scopes, "invoices");
    bay.login(&["rogue", "--issuer", issuer], "grace");

    let mut client = bay.client();
    let request = json!({ "url": format!("{origin}/me"), "header": ["authorization", "Bearer its-own"] });
    assert_eq!([client.text("me", json!({})), client.text("request", request.clone())], ["ada", "grace"]);
    authority.ledger().access.clear();
    assert_eq!(client.text("me", json!({})), "ada");
    // The host cannot send a component's request again, but its next one has a new token.
    client.call("request", request.clone());
    assert_eq!(client.text("request", request), "grace");
}

struct Team {
    authority: Authority,
    replicas: [Server; 2],
}

fn token_of(caller: &str) -> String {
    format!("{caller}-0123456789-0123456789-0123456789")
}

impl Team {
    fn client(&self, caller: &str, replica: usize) -> Remote {
        self.replicas[replica].client().bearing(&token_of(caller)).declaring(every_capability())
    }

    /// Calls `say` again on the other replica, with an answer to the one question of `asked`.
    fn answer(&self, caller: &str, asked: &Value, answer: Value) -> Value {
        let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
        let params = json!({ "name": "say", "requestState": asked["requestState"], "inputResponses": { key: answer } });
        self.client(caller, 1).result("tools/call", params)
    }

    /// Has `user` open the link that `caller` is given. Returns the question for the code, and the last page.
    fn open_link(&self, caller: &str, user: &str) -> (Value, String) {
        let asked = self.client(caller, 0).call("say", json!({}));
        let question = &asked["inputRequests"]["toolbay/sign-in"]["params"];
        assert_eq!(question["mode"], "url", "{asked}");
        let back = consent(question["url"].as_str().unwrap(), user);
        let path = back.strip_prefix("https://tools.example.com").unwrap();
        let page = self.replicas[1].get(path).send().unwrap().text().unwrap();
        assert_eq!(status(self.replicas[0].get(path)), 400, "a link serves once");
        (self.answer(caller, &asked, json!({ "action": "accept" })), page)
    }

    fn sign_in(&self, caller: &str) -> Value {
        let (asked, page) = self.open_link(caller, caller);
        self.answer(caller, &asked, accept(json!({ "code": page.lines().nth(2).unwrap().to_lowercase() })))
    }
}

fn each_caller_signs_in_with_their_own_account_on_any_replica(store: &Store) {
    let authority = Authority::start();
    let tokens = ["ada", "eve"].map(|name| format!("[[auth.token]]\nname = '{name}'\nfrom_env = '{name}'\n")).concat();
    let bay = store.bay(
        &["relay"],
        &format!("[auth]\npublic_url = 'https://tools.example.com/mcp'\n{tokens}[plugin.relay]\ncalls = ['*']"),
    );
    let bay = with_remote(bay.env("ada", &token_of("ada")).env("eve", &token_of("eve")), &authority);
    bay.login(&["remote", "--per-caller"], "operator");
    let team = Team { authority, replicas: [bay.http(&[]), bay.http(&[])] };

    let mut plain = team.replicas[0].client().bearing(&token_of("ada"));
    assert_has(plain.failure("say", json!({})), "this client can open no page");
    let relayed = json!({ "tool": "say", "arguments": {} });
    assert_has(team.client("ada", 0).failure("relay", relayed.clone()), "call it directly");
    assert_eq!(text_of(&team.sign_in("ada")), "ada");
    assert_eq!(plain.text("relay", relayed), "ada");
    assert_eq!([plain.text("say", json!({})), who(&bay)], ["ada", "operator"]);

    // Eve sends her link to someone else, who signs in, and gives her no code.
    let (asked, page) = team.open_link("eve", "victim");
    assert_has(&page, "eve");
    for guess in ["", "AAAA-AAAA", "CCCC-CCCC", page.lines().nth(2).unwrap()] {
        assert_has(text_of(&team.answer("eve", &asked, accept(json!({ "code": guess })))), "the code was not the one");
    }
    assert_eq!(text_of(&team.sign_in("eve")), "eve");

    team.authority.ledger().needed_scope = Some("write");
    assert_has(team.client("ada", 0).failure("say", json!({})), "lacks the scopes \"write\"; call again to sign in");
    assert_eq!(text_of(&team.sign_in("ada")), "ada");
    assert_eq!(team.authority.ledger().scopes, "read write");
    team.authority.ledger().scopes = "read".into();
    assert_has(team.client("ada", 0).failure("say", json!({})), "asked for the scopes \"write\" at sign-in");
}
