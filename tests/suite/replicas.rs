//! Replicas on PostgreSQL, behind nginx.

use crate::support::*;
use std::sync::Mutex;

fn replicated(database: &Postgres, more: &str) -> Bay {
    database.serves(Bay::with(&["parity"], &format!("[server]\nid = 'team'\n{}\n{more}", database.trust())))
}

/// With a home of its own, as on another machine.
fn replica(bay: &Bay, home: &str, keys: &str) -> Server {
    std::fs::create_dir(bay.path(home)).unwrap();
    std::os::unix::fs::symlink(built("test-home/cache"), bay.path(home).join("cache")).unwrap();
    let mut command = bay.command(&["serve", "--http", "0", "--strict"]);
    Server::start(bay, command.env("TOOLBAY_HOME", bay.path(home)).env("TOOLBAY_SEAL_KEY", keys)).ready()
}

#[test]
fn one_replica_dies_under_load_and_nothing_acknowledged_is_lost() {
    let (database, issuer) = (Postgres::start(), Issuer::start());
    let bay = replicated(&database, &format!("[server.http]\nlegacy_sessions = false\n{}", issuer.settings()));
    let chmod = |mode| Finished::of(bay.program("chmod").args(["-R", mode, "plugins"]), "").ok();
    let folder = || bay.path("plugins").metadata().unwrap().modified().unwrap();
    let untouched = (chmod("a-w"), folder()).1;
    let [mut doomed, survivor] = ["a", "b"].map(|home| replica(&bay, home, &"k".repeat(32)));
    let port = free_port();
    let upstream = format!("upstream bays {{ server {}; server {}; }}", doomed.address(), survivor.address());
    let proxy = "proxy_pass http://bays; proxy_http_version 1.1; proxy_set_header Host mcp.example.com;";
    let _nginx =
        nginx(&bay, port, &format!("{upstream} server {{ listen 127.0.0.1:{port}; location / {{ {proxy} }} }}"));
    let front = Remote::new(&format!("http://127.0.0.1:{port}/mcp")).bearing(&issuer.token("ada", json!({})));

    // Each round goes to the other replica.
    let (mut client, mut params) = (front.clone().declaring(with_tasks()), json!({ "name": "interview" }));
    for (key, content) in [("person", json!({ "name": "Ada" })), ("sure", json!({ "confirm": true }))] {
        params["requestState"] = client.result("tools/call", params.clone())["requestState"].take();
        params["inputResponses"] = json!({ key: accept(content) });
    }
    assert_eq!(text_of(&client.result("tools/call", params)), "ticket 1: Ada, sure");

    let (written, finished) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let attempt = |client: &mut Remote, method: &str, params: Value| {
        Some(reply_in(client.prepare(method, params).send().ok()?)["result"].take())
    };
    std::thread::scope(|scope| {
        for worker in 0..4 {
            let mut client = if worker % 2 == 0 { client.clone() } else { front.legacy(LEGACY) };
            let (written, finished) = (&written, &finished);
            scope.spawn(move || {
                for key in (0..40).map(|n| format!("{worker}-{n}")) {
                    let put = attempt(
                        &mut client,
                        "tools/call",
                        json!({ "name": "put", "arguments": { "key": key, "value": key } }),
                    );
                    written
                        .lock()
                        .unwrap()
                        .extend(put.filter(|put| put["content"][0]["text"] == "stored").map(|_| key));
                    let nap = attempt(&mut client, "tools/call", json!({ "name": "nap", "arguments": { "ms": 0 } }))
                        .unwrap_or_default();
                    let Some(id) = nap.get("taskId") else { continue };
                    let done = (0..20).any(|_| {
                        attempt(&mut client, "tasks/get", json!({ "taskId": id }))
                            .is_some_and(|task| task["status"] == "completed")
                    });
                    finished.lock().unwrap().extend(done.then_some(nap));
                }
            });
        }
        until("some load", || written.lock().unwrap().len() > 40 && finished.lock().unwrap().len() > 8);
        doomed.process.kill();
    });
    let (written, finished) = (written.into_inner().unwrap(), finished.into_inner().unwrap());
    assert!(written.len() >= 150 && finished.len() >= 20, "{} {}", written.len(), finished.len());
    written.iter().for_each(|key| assert_eq!(client.text("get", json!({ "key": key })), *key));
    finished.iter().for_each(|task| {
        assert_eq!(text_of(&client.result("tasks/get", json!({ "taskId": task["taskId"] }))["result"]), "rested")
    });

    let mut bob = client.bearing(&issuer.token("bob", json!({})));
    assert_eq!(bob.text("get", json!({ "key": written[0] })), "missing");
    assert_eq!(bob.error("tasks/get", json!({ "taskId": finished[0]["taskId"] }))["code"], -32602);
    assert_eq!((chmod("u+w"), folder()).1, untouched);
}

#[test]
fn notices_cross_replicas_and_all_recovers_after_the_database_was_away() {
    let database = Postgres::start();
    let bay = replicated(&database, "[plugin.parity]\nallow = ['dynamic']");
    let [first, second] = ["a", "b"].map(|home| replica(&bay, home, &"k".repeat(32)));
    let (mut here, mut there) = (first.client().declaring(with_tasks()), second.client());
    let (sender, heard) = std::sync::mpsc::channel();
    let events = there.listen(json!({ "resourceSubscriptions": ["parity://entries/a"] }));
    std::thread::spawn(move || events.into_iter().try_for_each(|event| sender.send(event)));
    let put = json!({ "key": "a", "value": "1" });
    let crosses = |here: &mut Remote| {
        until("the notice", || here.call("put", put.clone())["isError"] != true && heard.try_iter().count() > 0)
    };
    crosses(&mut here);

    let task = here.call("nap", json!({ "ms": 500 }));
    database.stop();
    assert_has(here.failure("put", put.clone()), "the store is unavailable; try again later");
    assert_has(&here.error("tasks/get", json!({ "taskId": task["taskId"] }))["message"], "the store is unavailable");
    assert_eq!(here.text("echo", json!({ "text": "unharmed" })), "unharmed");
    heard.try_iter().count();
    database.resume();
    crosses(&mut here);
    assert_eq!(text_of(&here.task(&task, "completed")["result"]), "rested");
    here.text("learn", json!({}));
    until("the other replica to learn", || there.tool("learned").is_object());
}

#[test]
fn replicas_need_a_key_that_can_be_rotated_and_a_certificate_that_is_trusted() {
    let database = Postgres::start();
    let bay = replicated(&database, "");
    assert_has(
        Finished::of(bay.command(&["serve"]).env_remove("TOOLBAY_SEAL_KEY"), "").failed(),
        "replicas need one sealing key",
    );
    assert_has(
        Finished::of(bay.command(&["serve"]).env("TOOLBAY_SEAL_KEY", "short"), "").failed(),
        "at least 32 characters",
    );

    let (old, new) = ("o".repeat(32), "n".repeat(32));
    let [before, during, after] =
        [("a", old.clone()), ("b", format!("{new},{old}")), ("c", new)].map(|(home, keys)| replica(&bay, home, &keys));
    let opens = |sealer: &Server, opener: &Server| {
        let state = sealer.client().declaring(with_tasks()).call("interview", json!({}))["requestState"].take();
        opener
            .client()
            .declaring(with_tasks())
            .request("tools/call", json!({ "name": "interview", "requestState": state }))["result"]
            .is_object()
    };
    assert_eq!([opens(&before, &during), opens(&during, &after), opens(&before, &after)], [true, true, false]);

    let bay = Bay::with(&["parity"], "[server]\nid = 'team'\nstore_file = '../url'\nseal_key_file = '../key'");
    bay.write("url", database.url());
    bay.write("key", old);
    let strict = Server::start(&bay, &mut bay.command(&["serve", "--http", "0", "--strict"]));
    until("readiness to name the store", || strict.get("/readyz").send().unwrap().text().unwrap().contains("store"));
    let mut untrusting = bay.client();
    assert_has(untrusting.failure("count", json!({})), "unavailable");
    assert_has(untrusting.process.logged("the store is unavailable"), "certificate");
    bay.settings(&format!("{}{}", bay.read("plugins/toolbay.toml"), database.trust()));
    assert_eq!(bay.client().text("get", json!({ "key": "absent" })), "missing");
    assert!(!bay.path("home/state/store.sqlite").exists());
}
