//! The audit log, logs, metrics and traces, and the library.

use crate::support::*;

#[test]
fn the_audit_log_has_a_line_for_each_run_and_no_arguments_unless_asked() {
    let bay = Bay::with(&["rogue"], "[server]\naudit_log = '../audit'");
    let mut client = bay.client();
    client.text("recurse", json!({ "depth": 3 }));
    client.failure("request", json!({ "url": "http://127.0.0.1:9/private-path" }));
    client.failure("recurse", json!({}));
    client.failure("shout", json!({ "line": "", "times": 0, "panic": "x" }));
    let spin = client.begin("spin", json!({}));
    client.cancel(spin);
    client.finish();
    let lines: Value = bay.read("audit").lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert_eq!(each(&lines, "outcome"), ["ok", "error", "refused", "fault", "cancelled"]);
    assert_eq!(lines[2]["denials"], json!(["the arguments are not valid"]));
    let denied = &lines[1];
    assert_eq!(
        ["caller", "plugin", "digest", "name"].map(|key| denied[key].as_str().unwrap()),
        ["local", "rogue", &digest(&guest("rogue")), "request"]
    );
    assert!(denied["duration_ms"].as_f64().unwrap() > 0.0);
    assert_has(&denied["denials"][0], "may not reach http://127.0.0.1:9;");
    assert_lacks(&lines, "private-path");

    bay.settings("[server]\naudit_log = '../audit'\naudit_arguments = true");
    bay.run(&["call", "recurse", "{\"depth\":3}"]).ok();
    assert_has(bay.read("audit").lines().nth(5).unwrap(), "\"arguments\":{\"depth\":3}");
}

#[test]
fn logs_metrics_and_traces_reach_their_collectors() {
    let collector = Mock::saying("");
    let bay = Bay::with(&["rogue"], &format!("[server]\nmetrics = '127.0.0.1:0'\notlp = '{}'", collector.origin));
    let mut server = bay.http(&["--log-format", "json"]);
    let (mut client, trace, parent) = (server.client(), "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7");
    let meta = json!({ "traceparent": format!("00-{trace}-{parent}-01") });
    client.result(
        "tools/call",
        json!({ "name": "shout", "arguments": { "line": "a \"quoted\" line", "times": 1 }, "_meta": meta }),
    );
    client.failure("request", json!({ "url": "http://127.0.0.1:9" }));
    bay.put("rogue", b"broken");
    server.process.logged("last good version");

    let url = server.process.logged("metrics are at ");
    let metrics = || web().get(url.split('"').next().unwrap()).send().unwrap().text().unwrap();
    until("the failed reload to be counted", || {
        metrics().contains("toolbay_reloads_total{plugin=\"rogue\",outcome=\"failed\"} 1")
    });
    for line in [
        "calls_total{plugin=\"rogue\",tool=\"shout\",outcome=\"ok\"} 1",
        "errors_total{plugin=\"rogue\",tool=\"request\"} 1",
        "denials_total{plugin=\"rogue\",tool=\"request\"} 1",
        "call_duration_seconds_count{plugin=\"rogue\",tool=\"shout\"} 1",
    ] {
        assert_has(metrics(), line);
    }

    server.process.signal("TERM");
    assert_eq!(server.process.exit_code(), Some(0));
    let log: Value = server.process.log().lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert!(each(&log, "message").contains(&"rogue: a \"quoted\" line".into()));
    let exported: String = collector
        .seen()
        .iter()
        .filter(|request| request.path == "/v1/traces")
        .map(|request| hex::encode(&request.body))
        .collect();
    [trace, parent, &hex::encode("tools/call shout")].iter().for_each(|part| assert_has(&exported, part));
}

#[test]
fn a_taken_metrics_port_stops_only_a_host_on_http_and_is_all_that_it_reports() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let bay = Bay::with(&["echo"], &format!("[server]\nmetrics = '{}'", taken.local_addr().unwrap()));
    bay.run(&["grant", "echo", "--yes"]).ok();
    assert_has(bay.read("plugins/toolbay.toml"), "digest");
    assert_eq!(bay.client().text("echo", json!({ "text": "served" })), "served");
    // The host stops while its first look at the folder is under way.
    for _ in 0..30 {
        let said: Value = bay.run(&["serve", "--http", "0", "--log-format", "json"]).failed().parse().unwrap();
        assert_eq!(said["level"], "ERROR");
        assert_has(&said["message"], "`metrics` under [server]");
    }
}

#[test]
fn a_mistyped_log_level_is_refused() {
    assert_has(Bay::empty().env("TOOLBAY_LOG", "warning").run(&["list"]).failed(), "\"warning\" is not off");
}

#[test]
fn the_library_mounts_in_an_application_with_its_guards_on() {
    let bay = Bay::with(&["docs"], "[plugin.added]\nhide = ['fill']");
    let server = Server::start(&bay, bay.program(built("release/examples/embed")).arg("plugins")).ready();
    let (mut client, admin) = (server.client(), format!("http://{}/admin/added", server.address()));
    assert_eq!(web().get(format!("http://{}/", server.address())).send().unwrap().text().unwrap(), "My application");
    assert_eq!(client.with("origin", "https://evil.example").refusal("tools/list", json!({})).0, 403);

    assert_eq!(status(web().put(&admin).body(guest("echo"))), 200);
    assert_eq!(client.tools(), ["echo", "fetch", "search"]);
    assert_has(web().put(&admin).body("nonsense").send().unwrap().text().unwrap(), "not a WebAssembly component");
    assert_eq!(client.legacy(LEGACY).text("echo", json!({ "text": "inside" })), "inside");
    assert_eq!(status(web().put(&admin).body(constant("number", 77_001))), 200);
    assert_has(client.text("number", json!({})), "77001");
    assert_eq!([status(web().delete(&admin)), status(web().delete(&admin))], [200, 404]);
    assert_eq!(client.tools(), ["fetch", "search"]);
}
