//! The plugin `files`.

use crate::support::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

fn granted(how: &str) -> Bay {
    let bay = Bay::with(&["files"], &format!("[plugin.files]\n{how} = {{ '/files' = '../work' }}"));
    bay.write("work/notes.txt", "one\ntwo\nthree\n");
    bay
}

fn at(path: &str) -> Value {
    json!({ "path": path })
}

fn replacing(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "edits": [{ "oldText": old, "newText": new }] })
}

#[test]
fn it_reads_whole_files_ranges_and_media() {
    let bay = granted("read");
    bay.write("work/dot.png", [0x89, 0, 1]);
    let mut client = bay.client();
    for (range, lines) in [
        (json!({}), "one\ntwo\nthree\n"),
        (json!({ "head": 1 }), "one\n"),
        (json!({ "tail": 2 }), "two\nthree\n"),
        (json!({ "offset": 2, "head": 1 }), "two\n"),
    ] {
        let mut arguments = range;
        arguments["path"] = "/files/notes.txt".into();
        assert_eq!(client.text("read_text_file", arguments), lines);
    }
    bay.write("work/latin1.txt", b"caf\xe9");
    assert_has(client.text("read_text_file", at("latin1.txt")), "not UTF-8");
    let several = client.text("read_multiple_files", json!({ "paths": ["absent", "notes.txt"] }));
    assert!(several.contains("no such file") && several.contains("three"), "{several}");
    assert_has(client.failure("read_text_file", at("dot.png")), "read_media_file");
    let picture = client.call("read_media_file", at("dot.png"))["content"][0].take();
    assert_eq!([&picture["mimeType"], &picture["data"]], ["image/png", "iQAB"]);
    assert_has(client.text("get_file_info", at("notes.txt")), "size: 14\n");
}

#[test]
fn a_large_file_comes_in_parts_that_add_up_to_it() {
    let bay = granted("read");
    let whole: String = (0..150_000).map(|number| format!("línea {number}\n")).collect();
    bay.write("work/large.log", &whole);
    let mut client = bay.client();
    let first = client.call("read_text_file", json!({ "path": "large.log", "offset": 1 }))["content"].take();
    let note = first[1]["text"].as_str().unwrap();
    let offset: usize = note.split(' ').find_map(|word| word.parse().ok()).unwrap();
    let rest = client.text("read_text_file", json!({ "path": "large.log", "offset": offset }));
    assert!(format!("{}{rest}", first[0]["text"].as_str().unwrap()) == whole, "{note}");
    assert_eq!(client.text("grep", json!({ "pattern": "a 149999$" })), "/files/large.log:150000:línea 149999");
}

#[test]
fn it_writes_edits_and_moves_and_a_file_keeps_its_form() {
    let bay = granted("write");
    bay.write("work/run.sh", "\u{feff}echo one\r\necho two\r\n");
    fs::set_permissions(bay.path("work/run.sh"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("run.sh", bay.path("work/link")).unwrap();
    let mut client = bay.client();

    let mut edit = replacing("link", "one\necho two", "1\necho 2");
    for spelling in ["dryRun", "dry_run"] {
        let mut trial = edit.clone();
        trial[spelling] = true.into();
        assert_has(client.text("edit_file", trial), "-echo one\n-echo two\n+echo 1\n+echo 2\n");
        assert_has(bay.read("work/run.sh"), "echo one");
    }
    edit["dryRun"] = false.into();
    client.text("edit_file", edit);
    assert_eq!(bay.read("work/run.sh"), "\u{feff}echo 1\r\necho 2\r\n");
    assert_eq!(fs::metadata(bay.path("work/run.sh")).unwrap().permissions().mode() & 0o777, 0o750);
    assert!(bay.path("work/link").is_symlink());
    assert_has(client.failure("edit_file", replacing("run.sh", "echo", "say")), "occurs 2 times");

    client.text("write_file", json!({ "path": "new/deep/a.txt", "content": "é" }));
    client.text("create_directory", at("other"));
    let moving = |destination| json!({ "source": "new/deep/a.txt", "destination": destination });
    assert_has(client.failure("move_file", moving("notes.txt")), "exists already");
    client.text("move_file", moving("other/b.txt"));
    assert_eq!(bay.read("work/other/b.txt"), "é");
    assert_eq!(
        client.text("list_directory", at(".")),
        "[FILE] link\n[DIR] new\n[FILE] notes.txt\n[DIR] other\n[FILE] run.sh"
    );
}

#[test]
fn edits_at_once_from_two_hosts_all_land_and_no_reader_finds_half_a_file() {
    let bay = granted("write");
    let filler = "filler\n".repeat(20_000);
    let lines = |word: &str| (10..30).map(|number| format!("{word} {number}\n")).collect::<String>() + &filler;
    bay.write("work/list.txt", lines("old"));
    let mut clients = [bay.client(), bay.client()];
    let edit = |number| replacing("list.txt", &format!("old {number}"), &format!("new {number}"));
    let sent: Vec<_> =
        (10..30).map(|number| (number % 2, clients[number % 2].send_call("edit_file", edit(number)))).collect();
    until("every edit to land", || {
        let now = bay.read("work/list.txt");
        assert_eq!(now.len(), lines("old").len());
        now == lines("new")
    });
    for (client, id) in sent {
        assert_has(text_of(&clients[client].reply(id)["result"]), "+new");
    }
    assert_eq!(fs::read_dir(bay.path("work")).unwrap().count(), 2);
}

#[test]
fn a_write_removes_only_the_drafts_that_stopped_calls_have_left() {
    let bay = granted("write");
    let names = [".toolbay-00000000000000aa.tmp", ".toolbay-00000000000000bb.tmp", ".toolbay-mine.tmp"];
    for (name, age) in names.iter().zip([3600, 0, 3600]) {
        let file = fs::File::create(bay.path("work").join(name)).unwrap();
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(age)).unwrap();
    }
    bay.client().text("write_file", json!({ "path": "notes.txt", "content": "new" }));
    assert_eq!(names.map(|name| bay.path("work").join(name).exists()), [false, true, true]);
}

#[test]
fn searches_leave_out_what_gitignore_names() {
    let bay = granted("read");
    bay.write("work/.gitignore", "\u{feff}build/\r\n*.log\r\n");
    bay.write("work/src/.gitignore", "!kept.log");
    for file in ["src/a.rs", "src/kept.log", "src/noise.log", "build/b.rs", ".git/c.rs"] {
        bay.write(&format!("work/{file}"), "first\na needle\n");
    }
    let mut client = bay.client();
    assert_eq!(client.text("search_files", json!({ "path": ".", "pattern": "**/*.rs" })), "/files/src/a.rs");
    let found = "/files/src/a.rs:2:a needle\n/files/src/kept.log:2:a needle";
    for start in ["/files", "src"] {
        assert_eq!(client.text("grep", json!({ "pattern": "ne+dle", "path": start })), found);
    }
    assert_eq!(client.text("grep", json!({ "pattern": "needle", "includeIgnored": true })).lines().count(), 5);
    let tree: Value = client.text("directory_tree", at("src")).parse().unwrap();
    assert_eq!(each(&tree, "name"), [".gitignore", "a.rs", "kept.log"]);
    assert_has(client.failure("grep", json!({ "pattern": "(" })), "`literal`");
}

/// The host answers a second look from the system's caches, by other code than the first.
#[test]
fn nothing_outside_the_grant_is_reached_on_a_first_look_or_a_later_one() {
    let bay = granted("write");
    bay.write("outside/secret.txt", "the secret");
    symlink("../outside", bay.path("work/up")).unwrap();
    symlink("../outside/secret.txt", bay.path("work/near")).unwrap();
    symlink(bay.path("outside/secret.txt"), bay.path("work/far")).unwrap();
    Finished::of(bay.program("mkfifo").arg("work/pipe"), "").ok();
    let mut client = bay.client();
    for _ in 0..3 {
        for path in ["up/secret.txt", "near", "far", "../outside/secret.txt", "pipe"] {
            assert_lacks(client.failure("read_text_file", at(path)), "the secret");
            client.failure("write_file", json!({ "path": path, "content": "changed" }));
        }
        client.failure("list_directory", at("up"));
        assert_has(client.failure("get_file_info", at("near")), "may not read \"near\"");
        assert_eq!(client.text("grep", json!({ "pattern": "secret" })), "No matches found");
    }

    // So much reading moves the call to its plugin's own threads, where the host looks in yet another way.
    bay.write("work/filler.txt", "é\n".repeat(300));
    symlink("notes.txt", bay.path("work/within")).unwrap();
    let paths = [&["filler.txt"; 990][..], &["near", "far", "up", "pipe", "within"]].concat();
    for _ in 0..3 {
        let read = client.text("read_multiple_files", json!({ "paths": paths }));
        assert_eq!(read.matches(": Error - ").count(), 4);
        assert_has(&read, "within:\none\n");
        assert_lacks(&read, "the secret");
    }
    assert_eq!(bay.read("outside/secret.txt"), "the secret");
}

#[test]
fn a_folder_that_is_replaced_is_followed() {
    let bay = granted("read");
    let mut client = bay.client();
    for _ in 0..2 {
        assert_has(client.text("read_text_file", at("notes.txt")), "three");
    }
    fs::rename(bay.path("work"), bay.path("earlier")).unwrap();
    bay.write("work/notes.txt", "anew");
    assert_eq!(client.text("read_text_file", at("notes.txt")), "anew");
}

#[test]
fn it_can_be_granted_for_reading_alone() {
    let bay = Bay::with(&["files"], "");
    bay.write("work/notes.txt", "kept");
    assert_has(bay.client().failure("list_directory", at(".")), "toolbay grant files");
    assert_lacks(bay.run(&["grant", "files", "--yes", "--read", "/files=work"]).ok(), "does not ask");
    let mut client = bay.client();
    assert_has(client.text("list_allowed_directories", json!({})), "/files (read only)");
    for _ in 0..2 {
        assert_eq!(client.text("read_text_file", at("notes.txt")), "kept");
        let refused = client.failure("write_file", json!({ "path": "new.txt", "content": "lost" }));
        assert_has(refused, "may not write \"new.txt\"");
        client.failure("edit_file", replacing("notes.txt", "kept", "lost"));
        client.failure("move_file", json!({ "source": "notes.txt", "destination": "moved.txt" }));
        client.failure("create_directory", at("new"));
    }
    assert_eq!(client.text("list_directory", at(".")), "[FILE] notes.txt");
}
