//! The linker of the published binary, in `release/order`. Here it links the host's ordinary build.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use crate::support::*;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

/// It writes `ordered` in the bay.
fn linking(bay: &Bay) -> Command {
    std::fs::create_dir_all(bay.path("caches/toolbay")).unwrap();
    symlink(built("test-home/cache"), bay.path("caches/toolbay/cache")).unwrap();
    let mut rustc = bay.program("rustc");
    rustc.env("XDG_CACHE_HOME", bay.path("caches")).env("TOOLBAY_SHIPPED", built("guests"));
    rustc.env("PYTHONDONTWRITEBYTECODE", "1");
    rustc.args(["--edition=2024", "-o", "ordered"]).arg(repository().join("host/src/main.rs"));
    rustc.arg(format!("--extern=toolbay={}", built("release/libtoolbay.rlib").display()));
    rustc.arg(format!("-Ldependency={}", built("release/deps").display()));
    rustc.arg(format!("-Clinker={}", repository().join("release/order/linker.py").display()));
    rustc
}

#[test]
fn the_ordered_binary_works_and_has_what_a_call_runs_before_the_compiler() {
    let bay = Bay::with(&["echo"], "");
    Finished::of(&mut linking(&bay), "").ok();
    let called = Finished::of(bay.program(bay.path("ordered")).args(["call", "echo", r#"{"text":"hi"}"#]), "");
    assert_eq!(called.ok(), "hi\n");

    let symbols = Finished::of(bay.program("nm").args(["--numeric-sort", "--demangle", "ordered"]), "").ok();
    let functions: Vec<_> = symbols.lines().filter(|line| matches!(line.split(' ').nth(1), Some("t" | "T"))).collect();
    let first_of = |part: &str| functions.iter().position(|line| line.contains(part)).unwrap();
    for part in [" sqlite3_step", " httparse::"] {
        assert!(first_of(part) < first_of(" regalloc2::"), "{part}");
    }
}

#[test]
fn a_link_that_ignores_the_order_fails() {
    let bay = Bay::empty();
    let path = std::env::var("PATH").unwrap();
    let without_order = r#"[[ ${*: -1} == --symbol-ordering-file=* ]] && set -- "${@:1:$#-2}""#;
    bay.write("programs/cc", format!("#!/bin/bash\n{without_order}\nPATH='{path}' exec cc \"$@\"\n"));
    std::fs::set_permissions(bay.path("programs/cc"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut rustc = linking(&bay);
    rustc.env("PATH", format!("{}:{path}", bay.path("programs").display()));
    assert_has(Finished::of(&mut rustc, "").failed(), "has not put the functions in order");
}
