//! The private `/tmp` that a component can ask for.

use crate::support::*;

fn folders_on_disk(bay: &Bay) -> usize {
    let of_hosts = bay.path("home/state/tmp").read_dir().into_iter().flatten().flatten();
    of_hosts.map(|folder| folder.path().read_dir().map_or(0, Iterator::count)).sum()
}

#[test]
fn each_instance_has_its_own_and_it_goes_with_the_instance() {
    let bay = Bay::with(&["direct"], "");
    let mut client = bay.client();
    let hanging = client.begin("leave", json!({ "name": "a", "then_hang": true }));
    assert_eq!([(); 2].map(|()| client.text("leave", json!({ "name": "b" }))), ["", ""]);
    until("only the running call's folder to be left", || folders_on_disk(&bay) == 1);
    client.cancel(hanging);
    until("the cancelled call's folder to go", || folders_on_disk(&bay) == 0);

    bay.settings("[plugin.direct]\ninstances = 'reused'");
    bay.run(&["call", "leave", r#"{"name":"c"}"#]).ok();
    assert_eq!(folders_on_disk(&bay), 0);
    let mut client = bay.client();
    assert_eq!(["a", "b"].map(|name| client.text("leave", json!({ "name": name }))), ["", "a"]);
    client.finish();
    assert_eq!(folders_on_disk(&bay), 0);
}

#[test]
fn a_host_that_stops_while_a_full_one_is_being_removed_leaves_nothing() {
    let bay = Bay::with(&["direct"], "");
    for how in ["links", "folders"].repeat(4) {
        bay.run(&["call", "fill", &json!({ "how": how, "times": 3000 }).to_string()]).ok();
        assert_eq!(bay.path("home/state/tmp").read_dir().unwrap().count(), 0, "{how}");
    }
}

#[test]
fn what_a_killed_host_left_is_swept_and_what_a_running_one_has_is_not() {
    let bay = Bay::with(&["direct"], "");
    let mut clients = [bay.client(), bay.client()];
    for client in &mut clients {
        client.begin("leave", json!({ "name": "a", "then_hang": true }));
    }
    clients[0].process.kill();
    Finished::of(bay.program("sh").args(["-c", "touch -d 2020-01-01 home/state/tmp/.draft*"]), "").ok();
    assert_eq!(folders_on_disk(&bay), 2);
    bay.run(&["call", "leave", r#"{"name":"b"}"#]).ok();
    assert_eq!(folders_on_disk(&bay), 1);
}

#[test]
fn no_way_of_filling_it_goes_beyond_the_plugins_memory() {
    let bay = Bay::with(&["direct"], "[plugin.direct]\nmemory = '16 MiB'");
    let mut client = bay.client();
    let of_bytes = ["files", "appended", "resized", "holes", "unlinked"].map(|how| (how, 12, 20));
    let of_entries = ["empty files", "folders", "links"].map(|how| (how, 900, 1100));
    for (how, fits, too_many) in of_bytes.into_iter().chain(of_entries) {
        assert_eq!(client.text("fill", json!({ "how": how, "times": fits })), "filled", "{how}");
        let said = client.failure("fill", json!({ "how": how, "times": too_many }));
        assert_has(&said, "direct may not keep more in /tmp, which may hold 16");
    }
    assert_eq!(client.text("fill", json!({ "how": "removed", "times": 100 })), "filled");

    bay.settings("[plugin.direct]\ntotal_memory = '16 MiB'");
    assert_has(bay.client().failure("fill", json!({ "how": "files", "times": 20 })), "may not keep more in /tmp");
}

#[test]
fn it_is_only_for_those_that_ask_and_a_grant_takes_its_place() {
    let bay = Bay::with(&["direct", "parity"], "");
    bay.write("shared/earlier", "");
    bay.settings(&format!("[plugin.direct]\nwrite = {{ '/tmp' = '{}' }}", bay.path("shared").display()));
    let mut client = bay.client();
    assert_eq!(client.text("leave", json!({ "name": "later" })), "earlier");
    assert_eq!(bay.read("shared/later"), "later");
    assert_has(client.failure("read_file", json!({ "path": "/tmp/." })), "No such file");
    assert!(!bay.path("home/state/tmp").exists());
}

#[test]
fn nothing_is_moved_or_linked_between_it_and_a_granted_folder() {
    let bay = Bay::with(&["direct"], "");
    bay.write("out/earlier", "");
    bay.settings("[plugin.direct]\nwrite = { '/out' = '../out' }");
    let mut client = bay.client();
    for keep in [false, true] {
        let rename =
            |from: &str, to: &str| json!({ "from": format!("{from}/a"), "to": format!("{to}/{keep}"), "keep": keep });
        for (from, to) in [("/out", "/tmp"), ("/tmp", "/out")] {
            assert_has(client.failure("rename", rename(from, to)), "Cross-device link");
        }
        for folder in ["/tmp", "/out"] {
            assert_ne!(client.call("rename", rename(folder, folder))["isError"], true);
        }
    }
}

#[test]
fn an_idle_instances_files_give_way_at_once_to_another_plugins_call() {
    let bay = Bay::with(&["direct", "rogue"], "[server]\nmemory = '100 MiB'\n[plugin.direct]\ninstances = 'reused'");
    let mut client = bay.client();
    for _ in 0..3 {
        assert_eq!(client.text("fill", json!({ "how": "files", "times": 60 })), "filled");
        client.text("allocate", json!({ "mib": 60 }));
    }
}

#[test]
fn made_up_databases_neither_hold_more_files_than_handles_nor_hide_a_denial() {
    let bay = Bay::with(&["direct"], "");
    bay.write("read/notes", "");
    bay.settings("[plugin.direct]\nhandles = 50\nread = { '/read' = '../read' }");
    let mut client = bay.client();
    assert_ne!(client.call("lock", json!({ "count": 50 }))["isError"], true);
    assert_has(client.failure("lock", json!({ "count": 51 })), "No locks available");
    assert_has(client.failure("write_and_cover_up", json!({})), "direct may not write \"notes\"");
}
