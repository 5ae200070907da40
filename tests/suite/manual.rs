//! The README's commands and the manual's examples. `tests/manual/run.py` says how they are run.

use crate::support::*;
use std::process::Command;

fn run_pages(pages: &[std::path::PathBuf]) -> Finished {
    Finished::of(Command::new("python3").arg("-B").arg(repository().join("tests/manual/run.py")).args(pages), "")
}

#[test]
fn every_example_prints_what_its_page_shows() {
    let finished = run_pages(&[]);
    println!("{}", finished.out);
    assert_has(finished.ok(), "README.md: ");
}

#[test]
fn an_example_that_prints_something_else_or_fails_is_noticed() {
    let bay = Bay::empty();
    for example in ["$ echo one\ntwo", "$ false", "$ true  # exits with 1"] {
        bay.write("page.md", format!("```console\n{example}\n```\n"));
        let finished = run_pages(&[bay.path("page.md")]);
        assert_has(&finished.out, "--- the page shows");
        finished.failed();
    }
}
