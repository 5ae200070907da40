//! The time from an edit of a new TypeScript project to its compiled plugin.

use crate::figures::{Figures, Measure};
use crate::folder::Folder;
use crate::plan::{Plan, in_turn};
use std::fs;
use std::process::Stdio;
use std::time::Instant;

const TO_PLUGIN: Measure = Measure::Cost("Build and compile of a new project, s");

fn run(folder: &Folder, args: &[&str]) {
    let mut command = folder.command(args);
    command.current_dir(folder.path("")).stdout(Stdio::null()).stderr(Stdio::null());
    assert!(command.status().unwrap().success());
}

pub fn typescript(figures: &mut Figures, plan: &Plan) {
    let folders = plan.for_each_binary(|binary| {
        let folder = Folder::new(binary, &[], "# None.").warm();
        run(&folder, &["new", "hello", "--lang", "typescript"]);
        // This installs the toolchain and the project's packages.
        run(&folder, &["build", "hello"]);
        folder
    });
    for round in 0..plan.rounds {
        for folder in in_turn(&folders, round) {
            let source = fs::read_to_string(folder.path("hello/src/plugin.ts")).unwrap();
            folder.write("hello/src/plugin.ts", format!("{source}globalThis.edit = {round};\n"));
            let start = Instant::now();
            run(folder, &["build", "hello"]);
            figures.add(folder.binary, TO_PLUGIN, "TypeScript", start.elapsed().as_secs_f64());
        }
    }
}
