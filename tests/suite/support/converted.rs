//! `tests/servers/evaluator.mjs` as a package, which the tests convert.

use super::*;

pub const EVALUATOR: &str = "evaluator";

impl MockPackages {
    pub fn with_evaluator() -> Self {
        let packages = Self::start();
        packages.publish_evaluator_as(EVALUATOR);
        packages
    }

    /// It has a few files of its own beside it.
    pub fn publish_evaluator_as(&self, name: &str) {
        let program = std::fs::read_to_string(repository().join("tests/servers/evaluator.mjs")).unwrap();
        let files = [
            ("dist/server.mjs", &*program),
            ("data/ü b.txt", "Its own."),
            ("data/late.cjs", "module.exports = `${__dirname} ${require('../package.json').version}`;"),
        ];
        self.publish_files(name, "1.2.3", &files, json!({}));
    }
}

impl Bay {
    /// Converts the evaluator, which runs `start` as it starts. Its toolchain is in the cache that the tests share.
    pub fn convert(&self, flags: &[&str], start: &str) -> Finished {
        self.run(&[&["install", "npm:evaluator", "--sandbox", "wasm"], flags, &["--", start]].concat())
    }

    /// Replaces all the settings, and so the pin, with this table for the evaluator.
    pub fn grant_evaluator(&self, table: &str) {
        self.settings(&format!("[plugin.{EVALUATOR}]\n{table}"));
    }
}

pub fn evaluate(client: &mut Client, code: &str) -> String {
    client.text("run", json!({ "code": code }))
}

/// The whole reply, which may be an error.
pub fn try_to_evaluate(client: &mut Client, code: &str) -> Value {
    client.request("tools/call", json!({ "name": "run", "arguments": { "code": code } }))
}
