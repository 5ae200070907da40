//! A child process, and what the system says of it.

use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::process::Child;

/// Killed when it is dropped.
pub struct Process(pub Child);

fn kib(text: &str, field: &str) -> u64 {
    let (_, rest) = text.split_once(field).expect("the server is still there");
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

impl Process {
    fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).unwrap_or_default()
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(format!("/proc/{}/{folder}", self.0.id())).unwrap();
        entries.flatten().map(|entry| entry.file_name().into_string().unwrap()).collect()
    }

    fn status_kib(&self, field: &str) -> u64 {
        kib(&self.read("status"), field)
    }

    pub fn resident_mb(&self) -> f64 {
        self.status_kib("VmRSS:") as f64 * 0.001024
    }

    /// The part of `resident_mb` that is in no file, and that the system therefore cannot just drop.
    pub fn anonymous_mb(&self) -> f64 {
        self.status_kib("RssAnon:") as f64 * 0.001024
    }

    /// As `resident_mb`, with each shared page divided among the processes that share it.
    pub fn proportional_mb(&self) -> f64 {
        kib(&self.read("smaps_rollup"), "\nPss:") as f64 * 0.001024
    }

    pub fn has_children(&self) -> bool {
        self.entries("task").iter().any(|thread| !self.read(&format!("task/{thread}/children")).is_empty())
    }

    pub fn resident_mib(&self) -> u64 {
        self.status_kib("VmRSS:") / 1024
    }

    /// The most that has been resident since the process started.
    pub fn peak_mib(&self) -> u64 {
        self.status_kib("VmHWM:") / 1024
    }

    pub fn descriptors(&self) -> usize {
        self.entries("fd").len()
    }

    /// The exact CPU time of the threads that the process has now.
    pub fn cpu_ms(&self) -> f64 {
        let of_thread = |id: &String| self.read(&format!("task/{id}/schedstat")).split(' ').next()?.parse::<f64>().ok();
        self.entries("task").iter().filter_map(of_thread).sum::<f64>() / 1e6
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
