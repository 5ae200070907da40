//! What an operator reads and answers: the history, the calls that wait, and the console.

use super::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

impl Bay {
    /// What `toolbay log --json` prints with these flags.
    #[track_caller]
    pub fn history(&self, flags: &[&str]) -> Vec<Value> {
        let printed = self.run(&[&["log", "--json"], flags].concat()).ok();
        printed.lines().map(|line| line.parse().unwrap()).collect()
    }

    /// The records of one type.
    #[track_caller]
    pub fn records(&self, kind: &str) -> Vec<Value> {
        self.history(&[]).into_iter().filter(|record| record["type"] == kind).collect()
    }

    #[track_caller]
    pub fn approvals(&self) -> Vec<Value> {
        serde_json::from_str(&self.run(&["approvals", "--json"]).ok()).unwrap()
    }

    /// Waits until exactly one call waits, and returns its id.
    #[track_caller]
    pub fn waiting_call(&self) -> String {
        eventually("a call to wait", || match &self.approvals()[..] {
            [only] => only["id"].as_str().map(String::from),
            _ => None,
        })
    }

    #[track_caller]
    pub fn approve_waiting_call(&self) {
        self.run(&["approve", &self.waiting_call()]).ok();
    }

    pub fn console(&self) -> Console {
        let mut process = self.spawn(self.command(&["console", "--no-open"]).stdout(Stdio::piped()));
        let address = BufReader::new(process.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let origin = address.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
        Console { process, origin, address }
    }
}

pub struct Console {
    pub process: Process,
    pub origin: String,
    /// With its secret, and a slash at its end.
    pub address: String,
}

impl Console {
    pub fn port(&self) -> &str {
        self.origin.rsplit(':').next().unwrap()
    }

    pub fn get(&self, route: &str) -> Value {
        web().get(format!("{}api/{route}", self.address)).send().unwrap().json().unwrap()
    }

    /// Sends what the page would, and returns the answer, be it an error.
    pub fn post(&self, route: &str, body: Value) -> Value {
        let request = web().post(format!("{}api/{route}", self.address)).header("origin", &self.origin);
        request.json(&body).send().unwrap().json().unwrap()
    }
}
