//! What the host holds for a plugin beside its instances is charged to it, and is given back.

use crate::support::*;

#[test]
fn memory_that_calls_touched_is_given_back_once_the_host_is_idle() {
    let bay = Bay::with(&["greedy"], "[plugin.greedy]\nconcurrency = 128\ntotal_memory = '2GiB'\ntimeout = '1h'");
    let mut client = bay.client();
    client.text("touch", json!({ "bytes": 1 }));
    let baseline = client.process.resident_mib();
    let arguments = json!({ "bytes": 7_000_000, "hold_ms": FOR_GOOD });
    let calls: Vec<_> = (0..100).map(|_| client.begin("touch", arguments.clone())).collect();
    assert!(client.process.resident_mib() > baseline + 600);
    for call in calls {
        client.cancel(call);
    }
    until("the memory to be given back", || client.process.resident_mib() < baseline + 400);
}

#[test]
fn compiled_patterns_are_charged_to_total_memory() {
    let bay = Bay::with(&[], "[plugin.greedy]\ntotal_memory = '32MiB'\ntimeout = '3min'");
    bay.put("greedy", &patched(guest("greedy"), "greedy-patterns:0", "greedy-patterns:1"));
    let mut client = bay.client();
    assert_eq!(client.text("produce", json!({ "bytes": 1 })), "x");
    let baseline = client.process.resident_mib();
    let words: Value = (0..128).map(|number| (format!("field{number}"), "word")).collect();
    for tool in ["letters0", "letters1"] {
        assert_has(client.failure(tool, words.clone()), "`total_memory`");
    }
    assert!(client.process.resident_mib() < baseline + 128);
    assert_eq!(client.text("produce", json!({ "bytes": 1 })), "x");
}

#[test]
fn open_listings_are_charged_to_total_memory() {
    let bay = Bay::with(&["greedy"], &format!("[plugin.greedy]\ntotal_memory = '16MiB'\n{READS_DATA}"));
    for number in 0..500 {
        bay.write(&format!("data/{number:0240}"), "");
    }
    let mut client = bay.client();
    assert_has(client.failure("open_listings", json!({ "count": 250 })), "`total_memory`");
    // Together these are over the limit too, so each call must give its listings back.
    for _ in 0..20 {
        assert_eq!(client.text("open_listings", json!({ "count": 10 })), "10");
    }
}

#[test]
fn large_writes_to_a_file_are_charged_to_total_memory_until_they_are_done() {
    let bay = Bay::with(&["greedy"], "[plugin.greedy]\ntotal_memory = '16MiB'\nwrite = { '/data' = '../data' }");
    bay.write("data/written", "");
    let mut client = bay.client();
    let writes = |waits: bool| json!({ "count": 20, "bytes": 2_000_000, "waits": waits });
    assert_has(client.failure("write_streams", writes(false)), "`total_memory`");
    assert_eq!(client.text("write_streams", writes(true)), "20");
    assert_eq!(bay.read("data/written").len(), 2_000_000);
}

#[test]
fn the_results_of_tasks_do_not_pile_up_in_memory() {
    let settings = "[server]\ntask_store_size = '32MiB'\n[plugin.greedy]\ntotal_memory = '64MiB'\ntasks = 8";
    let bay = Bay::with(&["greedy"], settings);
    let server = bay.http(&[]);
    let mut client = server.client().declaring(with_tasks());
    // The first eight take every slot, so that all the others are waiting before any has a result.
    let mut start = |arguments: Value| client.call("produce", arguments)["taskId"].take();
    let blockers: Vec<_> = (0..8).map(|_| start(json!({ "bytes": 1, "hold_ms": FOR_GOOD }))).collect();
    let tasks: Vec<_> = (0..120).map(|_| start(json!({ "bytes": 3_000_000 }))).collect();
    let growth = growth_mib(&server.process, || {
        for task in blockers {
            client.result("tasks/cancel", json!({ "taskId": task }));
        }
        let mut completed = 0;
        for task in tasks {
            let ended = eventually("the task to end", || {
                Some(client.result("tasks/get", json!({ "taskId": task }))).filter(|task| task["status"] != "working")
            });
            if let Some(refusal) = failure_in(&ended) {
                assert!(refusal.contains("`task_store_size`") || refusal.contains("`total_memory`"), "{refusal}");
            } else {
                assert_eq!(text_of(&ended["result"]).len(), 3_000_000);
                completed += 1;
            }
        }
        assert!(completed > 0);
    });
    assert!(growth < 250, "{growth} MiB");
}

#[test]
fn an_idle_instance_makes_way_for_what_the_host_holds_for_another_plugin() {
    let bay = Bay::with(&["greedy", "rogue"], "[server]\nmemory = '48MiB'\n[plugin.rogue]\ninstances = 'reused'");
    let mut client = bay.client();
    client.text("allocate", json!({ "mib": 40 }));
    assert_eq!(client.text("produce", json!({ "bytes": 1, "padding": vec![0; 60_000] })), "x");
}
