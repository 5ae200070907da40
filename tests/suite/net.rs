//! Outgoing HTTP, against mocks on loopback. The address filter has unit tests of its own.

use crate::support::*;

fn rogue_with(grants: &str) -> Bay {
    Bay::with(&["rogue"], &format!("[plugin.rogue]\n{grants}"))
}

#[test]
fn only_granted_origins_are_reached_redirects_included() {
    let other = Mock::saying("other");
    let elsewhere = format!("location: {}/\r\n", other.origin);
    let granted =
        Mock::new(
            move |request| {
                if request.path == "/hop" { respond(302, &elsewhere, "") } else { respond(200, "", "granted") }
            },
        );
    let denial = |mock: &Mock| {
        format!("rogue may not reach {}; the operator can allow it with \"toolbay grant rogue\"", mock.origin)
    };

    let bay = rogue_with("net = []");
    assert_has(bay.client().failure("request", json!({ "url": granted.origin })), &denial(&granted));
    assert_eq!(granted.seen().len(), 0);

    let bay = rogue_with(&format!("net = ['{}']", granted.origin));
    let mut client = bay.client();
    for _ in 0..3 {
        assert_eq!(client.text("request", json!({ "url": granted.origin })), "granted");
    }
    assert!(granted.seen().iter().all(|request| request.port == granted.seen()[0].port), "connections are pooled");
    assert_has(client.failure("request", json!({ "url": format!("{}/hop", granted.origin) })), &denial(&other));
    client.process.logged(&denial(&other));
    let with_user = format!("http://127.0.0.1:{}@127.0.0.1:{}/", granted.port, other.port);
    assert_has(client.failure("request", json!({ "url": with_user })), "HttpRequestUriInvalid");
    assert_has(
        client.failure("request", json!({ "url": granted.origin, "header": ["host", "other.example"] })),
        "HeaderError::Forbidden",
    );
    assert_has(client.failure("request", json!({ "url": granted.origin, "method": "TRACE" })), "may not send TRACE");
    assert_has(
        client.failure("socket", json!({ "address": format!("127.0.0.1:{}", granted.port) })),
        "rogue may not connect to 127.0.0.1:",
    );
    assert_eq!((granted.seen().len(), other.seen().len()), (4, 0));

    bay.settings(&format!("[plugin.rogue]\nnet = ['{}', '{}']", granted.origin, other.origin));
    assert_eq!(bay.client().text("request", json!({ "url": format!("{}/hop", granted.origin) })), "other");
}

#[test]
fn a_name_leads_to_a_private_address_only_if_that_is_granted_too() {
    let mock = Mock::saying("inside");
    let url = format!("http://localhost:{}", mock.port);
    for (more, allowed) in [
        ("]".into(), false),
        (", 'http://127.0.0.1:9']".into(), false),
        (format!(", '{}']", mock.origin), true),
        ("]\nprivate_net = ['127.0.0.0/8']".into(), true),
    ] {
        let bay = rogue_with(&format!("net = ['{url}'{more}"));
        let said = text_of(&bay.client().call("request", json!({ "url": url })));
        assert_has(
            said,
            if allowed {
                "inside"
            } else {
                "whose name leads to a private address; the operator can allow that range (`private_net`"
            },
        );
    }
    assert_eq!(mock.seen().len(), 2);
}

#[test]
fn requests_bytes_and_waiting_are_bounded() {
    let mock = Mock::new(|request| match request.path.as_str() {
        "/large" => respond(200, "", vec![b'x'; 2 << 20]),
        "/never" => Vec::new(),
        _ => respond(200, "", "small"),
    });
    let bay = rogue_with(&format!("net = ['{}']\nhttp_requests = 5\nhttp_size = '1MiB'\ntimeout = '3s'", mock.origin));
    let (mut client, at) = (bay.client(), |path: &str| format!("{}{path}", mock.origin));
    assert_eq!(client.text("request", json!({ "url": at("/"), "times": 5 })), "small");
    assert_has(
        client.failure("request", json!({ "url": at("/"), "times": 6 })),
        "more than 5 requests in a call (`http_requests`",
    );
    assert_eq!(mock.seen().len(), 10);
    assert_has(
        client.failure("request", json!({ "url": at("/large") })),
        "more than 1 MiB over HTTP in a call (`http_size`",
    );
    assert_has(client.failure("request", json!({ "url": at("/never") })), "ran out of time");
}

#[test]
fn a_secret_goes_to_its_one_origin_and_shows_nowhere() {
    let (api, other) = (Mock::saying("api"), Mock::saying("other"));
    let secret =
        |header, source| format!("[[plugin.rogue.secret]]\norigin = '{}'\nheader = '{header}'\n{source}", api.origin);
    let (from_file, from_env) = (
        secret("Authorization", "prefix = 'Bearer '\nfrom_file = '../token'"),
        secret("X-Key", "from_env = 'API_KEY'"),
    );
    let settings = format!(
        "[server]\naudit_log = '../audit'\naudit_arguments = true\n[plugin.rogue]\nnet = ['{}', '{}']\n{from_file}\n{from_env}",
        api.origin, other.origin
    );
    let bay = Bay::with(&["rogue"], &settings)
        .env("API_KEY", "hush-key")
        .env("TOOLBAY_LOG", "trace,cranelift=off,wasmtime=off");
    let (mut client, call) = (bay.client(), json!({ "url": api.origin, "header": ["authorization", "forged"] }));
    assert_has(client.failure("request", call.clone()), "is not set: its file is missing");
    assert_has(&bay.status("rogue")["notes"], "its file is missing");
    bay.write("token", "\n");
    assert_has(client.failure("request", call.clone()), "its file is empty");
    for token in ["hush-one", "hush-two"] {
        bay.write("token", format!("{token}\n"));
        assert_eq!(client.text("request", call.clone()), "api");
        let head = api.seen().pop().unwrap().head;
        assert!(
            head.contains(&format!("authorization: Bearer {token}"))
                && head.contains("x-key: hush-key")
                && !head.contains("forged"),
            "{head}"
        );
    }
    assert_eq!((api.seen().len(), client.text("request", json!({ "url": other.origin })).as_str()), (2, "other"));
    let seen_by_plugin = client.text("environment", json!({})) + &client.read("toolbay://plugins");
    client.finish();
    for text in
        [other.seen()[0].head.clone(), seen_by_plugin, client.process.log(), bay.read("audit"), bay.run(&["list"]).ok()]
    {
        assert_lacks(text, "hush");
    }
}

#[test]
fn https_checks_the_name_against_the_systems_roots_and_the_operators() {
    let bay = Bay::with(&["rogue"], "");
    bay.write("site/page", "secure");
    let (_nginx, origin) = tls_site(&bay);
    let by_address = origin.replace("localhost", "127.0.0.1");
    let grants = format!("[plugin.rogue]\nnet = ['{origin}', '{by_address}']");
    let page = |origin: &str| json!({ "url": format!("{origin}/page") });
    bay.settings(&grants);
    assert_has(bay.client().failure("request", page(&origin)), "TlsCertificateError");
    if cfg!(target_os = "linux") {
        let mut call = bay.command(&["call", "request", &page(&origin).to_string()]);
        assert_eq!(Finished::of(call.env("SSL_CERT_FILE", bay.path("ca.pem")), "").ok(), "secure\n");
    }
    bay.settings(&format!("[server]\nca_file = '../ca.pem'\n{grants}"));
    let mut client = bay.client();
    assert_eq!(client.text("request", page(&origin)), "secure");
    assert_has(client.failure("request", page(&by_address)), "TlsCertificateError");
}

#[test]
fn the_configured_proxy_is_used_and_the_environments_is_not() {
    let (proxy, stray, direct) = (Mock::saying("proxied"), Mock::saying("stray"), Mock::saying("direct"));
    let named = format!("http://localhost:{}", direct.port);
    let grants = format!("[plugin.rogue]\nnet = ['{}', 'http://localhost:9']", direct.origin);
    let bay = Bay::with(&["rogue"], &grants).env("http_proxy", &stray.origin).env("ALL_PROXY", &stray.origin);
    assert_eq!(bay.client().text("request", json!({ "url": direct.origin })), "direct");

    bay.settings(&format!("[server]\nproxy = '{}'\n{grants}", proxy.origin));
    let mut client = bay.client();
    assert_eq!(client.text("request", json!({ "url": direct.origin })), "proxied");
    assert_eq!(proxy.seen()[0].path, format!("{}/", direct.origin));
    assert_has(client.failure("request", json!({ "url": "http://localhost:9" })), "private address");
    assert_has(client.failure("request", json!({ "url": named })), "may not reach");

    bay.settings(&format!("[server]\nproxy = '{}'\nno_proxy = ['127.0.0.1']\n{grants}", proxy.origin));
    assert_eq!(bay.client().text("request", json!({ "url": direct.origin })), "direct");
    assert_eq!((proxy.seen().len(), stray.seen().len()), (1, 0));
}
