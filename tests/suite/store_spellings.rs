//! A plugin folder has one state, however its path is spelled.

use crate::support::*;
use std::fs;

crate::on_both_stores!(
    hosts_that_start_at_once_under_different_spellings_share_one_state,
    state_under_a_spelling_that_has_no_alias_is_adopted_where_it_is,
    a_link_keeps_its_state_when_it_is_pointed_elsewhere,
    several_states_are_merged_once,
    states_that_clash_stay_apart_whichever_is_opened_first,
    two_states_that_clash_are_not_both_joined_to_a_third,
    a_link_does_not_join_two_folders_that_are_both_there,
);

fn link(bay: &Bay, name: &str, target: &str) {
    _ = fs::remove_file(bay.path(name));
    std::os::unix::fs::symlink(target, bay.path(name)).unwrap();
}

fn copy_plugins(bay: &Bay, to: &str) {
    Finished::of(bay.program("cp").args(["-r", "plugins", to]), "").ok();
}

fn run(bay: &Bay, folder: &str, tool: &str, arguments: Value) -> Finished {
    bay.run(&["--dir", bay.path(folder).to_str().unwrap(), "call", tool, &arguments.to_string()])
}

fn count(bay: &Bay, folder: &str) -> u32 {
    run(bay, folder, "count", json!({})).ok().trim().parse().unwrap()
}

/// Runs commands as a host that knows nothing of aliases: with the spelling itself as its id.
fn with_id<T>(bay: &Bay, spelling: &str, commands: impl FnOnce() -> T) -> T {
    let settings = bay.read("plugins/toolbay.toml");
    bay.settings(&settings.replace("[server]", &format!("[server]\nid = '{}'", bay.path(spelling).display())));
    let outcome = commands();
    bay.settings(&settings);
    outcome
}

fn hosts_that_start_at_once_under_different_spellings_share_one_state(store: &Store) {
    let bay = &store.bay(&["parity"], "");
    link(bay, "link", "plugins");
    let mut counts = std::thread::scope(|scope| {
        let hosts = ["plugins", "link", "home/../plugins", "home/../link"].map(|name| scope.spawn(|| count(bay, name)));
        hosts.map(|host| host.join().unwrap())
    });
    counts.sort();
    assert_eq!(counts, [1, 2, 3, 4]);
    fs::remove_file(bay.path("link")).unwrap();
    assert_eq!(count(bay, "plugins"), 5);
    copy_plugins(bay, "another");
    assert_eq!(count(bay, "another"), 1);
}

fn state_under_a_spelling_that_has_no_alias_is_adopted_where_it_is(store: &Store) {
    let bay = &store.bay(&["parity"], "");
    link(bay, "link", "plugins");
    let old_host = || with_id(bay, "gone/../link", || count(bay, "plugins"));
    assert_eq!([old_host(), count(bay, "plugins"), old_host()], [1, 2, 3]);
    fs::remove_file(bay.path("link")).unwrap();
    assert_eq!(count(bay, "plugins"), 4);
}

fn a_link_keeps_its_state_when_it_is_pointed_elsewhere(store: &Store) {
    let bay = &store.bay(&["parity"], "");
    for release in ["42", "43", "44"] {
        copy_plugins(bay, release);
    }
    link(bay, "current", "42");
    assert_eq!(count(bay, "current"), 1);
    link(bay, "current", "43");
    fs::remove_dir_all(bay.path("42")).unwrap();
    assert_eq!([count(bay, "current"), count(bay, "43")], [2, 3]);

    // A folder that has state of its own is not mixed with the link's.
    with_id(bay, "44", || count(bay, "plugins"));
    link(bay, "current", "44");
    assert_eq!([count(bay, "current"), count(bay, "44"), count(bay, "current")], [4, 2, 5]);

    // Nor does a trial run in that folder hide the state of a link that has no alias yet.
    with_id(bay, "stable", || count(bay, "plugins"));
    link(bay, "stable", "44");
    assert_eq!([count(bay, "stable"), count(bay, "44")], [2, 3]);
}

fn a_link_does_not_join_two_folders_that_are_both_there(store: &Store) {
    let bay = &store.bay(&["parity"], "");
    copy_plugins(bay, "blue");
    copy_plugins(bay, "green");
    link(bay, "current", "blue");
    assert_eq!([count(bay, "blue"), count(bay, "current")], [1, 2]);
    link(bay, "current", "green");
    assert_eq!([count(bay, "current"), count(bay, "green"), count(bay, "blue")], [3, 1, 4]);
}

fn get(bay: &Bay, folder: &str, key: &str) -> String {
    run(bay, folder, "get", json!({ "key": key })).ok().trim().to_owned()
}

/// Leaves state under `plugins` and under `link`, as hosts that know nothing of aliases would.
fn put_under_each_spelling(bay: &Bay, entry: impl Fn(&str) -> Value) {
    link(bay, "link", "plugins");
    for spelling in ["plugins", "link"] {
        with_id(bay, spelling, || run(bay, "plugins", "put", entry(spelling)).ok());
    }
}

fn several_states_are_merged_once(store: &Store) {
    let bay = &store.bay(&["parity"], "");
    put_under_each_spelling(bay, |spelling| json!({ "key": spelling, "value": "only here" }));
    assert_eq!([get(bay, "link", "plugins"), get(bay, "plugins", "link")], ["only here"; 2]);
    let entries = "SELECT sum(size) FROM toolbay_entries e WHERE (e.server, e.owner) = (u.server, u.owner)";
    assert_eq!(
        store.sql(
            bay,
            &format!("SELECT count(*) FROM toolbay_usage u WHERE owner LIKE 'plugin:%' AND size = ({entries})")
        ),
        "2"
    );

    run(bay, "link", "forget", json!({ "key": "plugins" })).ok();
    assert_eq!(get(bay, "plugins", "plugins"), "missing");
    assert_eq!(with_id(bay, "plugins", || get(bay, "plugins", "plugins")), "only here");
}

fn states_that_clash_stay_apart_whichever_is_opened_first(store: &Store) {
    for order in [["plugins", "link"], ["link", "plugins"]] {
        let bay = &store.bay(&["parity"], "");
        put_under_each_spelling(bay, |spelling| json!({ "key": "both", "value": spelling }));
        for _ in 0..2 {
            assert_eq!(order.map(|spelling| get(bay, spelling, "both")), order);
        }
    }
}

fn two_states_that_clash_are_not_both_joined_to_a_third(store: &Store) {
    let bay = &store.bay(&["parity"], "");
    with_id(bay, "plugins", || count(bay, "plugins"));
    let links = ["left", "right"];
    for name in links {
        link(bay, name, "plugins");
        with_id(bay, name, || run(bay, "plugins", "put", json!({ "key": "both", "value": name })).ok());
    }
    assert_eq!(count(bay, "plugins"), 2);
    assert_eq!(links.map(|name| get(bay, name, "both")), links);
}

#[test]
fn aliases_of_version_1_lead_to_their_state() {
    let bay = Bay::with(&["parity"], "");
    let fixture = |name| fs::read_to_string(repository().join("tests/fixtures").join(name)).unwrap();
    let aliases = fixture("store-aliases-1.sql").replace("FOLDER", bay.path("plugins").to_str().unwrap());
    bay.write("home/state/store.sqlite", "");
    // The shell takes one statement a line.
    Store::Sqlite.sql(&bay, &(fixture("store-1.sql").replace("\n  ", " ") + &aliases));
    assert_eq!(count(&bay, "plugins"), 42);
}
