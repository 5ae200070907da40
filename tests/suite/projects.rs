//! How `toolbay build` and `toolbay dev` find a project's toolchain and its sources.

use crate::support::*;
use std::os::unix::fs::PermissionsExt;

/// What Windows has in place of Python until one is installed.
const STORE_STUB: &str = "echo 'Python was not found; run without arguments to install from the Microsoft Store' >&2
exit 49";

fn put_program(bay: &Bay, path: &str, script: &str) {
    // A copy by another process is never open for writing in this one, where a fork would keep it busy.
    bay.write("script", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(bay.path("script"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::create_dir_all(bay.path(path).parent().unwrap()).unwrap();
    Finished::of(bay.program("/bin/cp").args(["-p", "script", path]), "").ok();
}

/// The real Python, but for the slow build, in place of which it copies what the project has in `parts`.
fn quick_python() -> String {
    let path = std::env::var("PATH").unwrap();
    let describe = r#"*build.py\ --describe) cp parts/definitions.json "$3" 2>/dev/null; exit 0;;"#;
    let build = r#"*build.py\ *) exec cp parts/built.wasm "$2";;"#;
    format!("export PATH='{path}'\ncase \"$1 $2\" in {describe} {build} esac\nexec python3 \"$@\"")
}

/// A Python project, whose path holds nothing but the folders `first` and `second` of the bay.
fn python_project() -> Bay {
    let bay = Bay::empty();
    bay.write("hello/pyproject.toml", "[project]\nname = 'hello'");
    let path = format!("{}:{}", bay.path("first").display(), bay.path("second").display());
    bay.env("PATH", &path)
}

#[test]
fn a_python_that_does_not_run_is_passed_over() {
    let bay = python_project();
    bay.write("hello/parts/built.wasm", constant("number", 1));
    assert_has(bay.run(&["build", "hello"]).failed(), "python3 is not installed; install Python 3.11");
    put_program(&bay, "first/python3", STORE_STUB);
    put_program(&bay, "first/python", STORE_STUB);
    let said = bay.run(&["build", "hello"]).failed();
    assert_has(&said, "first/python3");
    assert_has(&said, "install Python 3.11");

    put_program(&bay, "second/python", &quick_python());
    bay.run(&["build", "hello"]).ok();
    assert_has(bay.run(&["call", "number"]).ok(), ":1}");
}

#[test]
fn an_older_sdks_sources_are_removed_but_none_behind_a_link() {
    let bay = Bay::empty();
    for project in ["plain", "linked"] {
        bay.write(&format!("{project}/go.mod"), "module hello");
    }
    bay.write("plain/.toolbay/plugins/sdk/go/older.go", "");
    bay.write("mine/own.go", "");
    std::fs::create_dir_all(bay.path("linked/.toolbay/plugins/sdk")).unwrap();
    std::os::unix::fs::symlink(bay.path("mine"), bay.path("linked/.toolbay/plugins/sdk/go")).unwrap();
    for project in ["plain", "linked"] {
        bay.run(&["restore", project]).ok();
    }
    assert_eq!(bay.read("plain/.toolbay/.gitignore"), "*\n");
    assert!(!bay.path("plain/.toolbay/plugins/sdk/go/older.go").exists() && bay.path("mine/own.go").exists());
    assert_eq!(bay.path("mine").read_dir().unwrap().count(), 1);
}

#[test]
fn nothing_is_written_through_a_link_in_a_cloned_project() {
    for (link, target) in [
        (".toolbay", "mine"),
        (".toolbay/.gitignore", "mine/own"),
        (".toolbay/wit", "mine"),
        (".toolbay/plugins/sdk/go/go.mod", "mine/missing"),
    ] {
        let bay = Bay::empty();
        bay.write("mine/own", "kept");
        bay.write("clone/go.mod", "module hello");
        let link = bay.path("clone").join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(bay.path(target), &link).unwrap();
        bay.run(&["restore", "clone"]).ok();
        assert!(link.exists() && !link.is_symlink(), "{link:?}");
        assert_eq!((bay.read("mine/own"), bay.path("mine").read_dir().unwrap().count()), ("kept".into(), 1));
    }
}

#[test]
fn compilers_that_others_could_have_changed_are_not_run() {
    let bay = Bay::cold();
    bay.write("hello/pyproject.toml", "[project]\nname = 'hello'");
    bay.write("home/cache/toolchains/theirs", "");
    std::fs::set_permissions(bay.path("home/cache/toolchains"), PermissionsExt::from_mode(0o777)).unwrap();
    assert_has(bay.run(&["build", "hello"]).failed(), "other users can write to");
}

#[test]
fn a_wrong_definition_stops_the_build_before_it_compiles() {
    let bay = python_project();
    put_program(&bay, "first/python3", &quick_python());
    bay.write("hello/parts/built.wasm", constant("number", 1));
    let describe = |definitions: Value| bay.write("hello/parts/definitions.json", definitions.to_string());
    describe(json!({ "templates": [{ "uriTemplate": "x://{a", "name": "a" }] }));
    assert_has(bay.run(&["build", "hello"]).failed(), "wrong definition: the template \"x://{a\": a `{` is not closed");
    assert!(!bay.path("hello/.toolbay/component.wasm").exists());

    // Release 1 built a plugin with such a request, so it is only a warning.
    describe(json!({ "requests": [{ "tcp": "db.test", "reason": "" }, { "net": "{api}", "reason": "" }] }));
    let warned = bay.run(&["build", "hello"]);
    assert_has(&warned.err, "cannot be granted: \"db.test\" is not one host and port");
    assert_has(&warned.err, "cannot be granted: it has no option \"api\"");
    warned.ok();
}

#[test]
fn dev_follows_saves_in_a_folder_that_was_made_after_it_started() {
    let bay = python_project();
    put_program(&bay, "first/python3", &quick_python());
    let mut client = Client::start(&bay, &mut bay.command(&["dev", "hello"]), MODERN, json!({}));
    client.process.logged("it is tried again on save");
    for name in ["one", "two"] {
        bay.write("hello/parts/built.wasm", constant(name, 1));
        until("the rebuild", || client.tools() == [name]);
    }
}

#[test]
fn a_rust_project_with_c_in_it_says_what_to_install() {
    let bay = Bay::empty().env("CARGO_TARGET_DIR", built("test-home").join("with-c").to_str().unwrap());
    let package = "[package]\nname = 'hello'\nedition = '2024'\n[lib]\ncrate-type = ['cdylib']";
    bay.write("hello/Cargo.toml", format!("{package}\n[build-dependencies]\ncc = '1'\n[workspace]"));
    bay.write("hello/build.rs", "fn main() { cc::Build::new().file(\"part.c\").compile(\"part\") }");
    bay.write("hello/part.c", "#include <stdio.h>");
    bay.write("hello/src/lib.rs", "");
    // This path has what a build script needs, and no clang.
    let link = "mkdir bin && for name in cargo rustc cc ld as; do ln -s \"$(command -v $name)\" bin/; done";
    Finished::of(bay.program("sh").args(["-ec", link]), "").ok();
    let mut build = bay.command(&["build", "hello"]);
    let said = Finished::of(build.env("PATH", bay.path("bin")).env("WASI_SDK_PATH", "none"), "").failed();
    assert_has(said, "A dependency in C needs clang for WASI, which is not installed; on Debian and Ubuntu, run");
}
