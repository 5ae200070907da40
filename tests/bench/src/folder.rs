//! A plugin folder for one measurement, and what the system says of a process.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

pub struct Folder(tempfile::TempDir);

pub fn guest(name: &str) -> Vec<u8> {
    fs::read(format!("target/guests/{name}.wasm")).unwrap()
}

/// A plain component whose one function returns a number.
pub fn constant(function: &str, number: u64) -> Vec<u8> {
    let module = format!("(core module $m (func (export \"f\") (result i64) i64.const {number}))");
    let lifted = format!("(func (export \"{function}\") (result u64) (canon lift (core func $i \"f\")))");
    wat::parse_str(format!("(component {module} (core instance $i (instantiate $m)) {lifted})")).unwrap()
}

impl Folder {
    pub fn new(guests: &[&str], settings: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        ["plugins", "home"].iter().for_each(|name| fs::create_dir(folder.path(name)).unwrap());
        fs::write(folder.path("plugins/toolbay.toml"), format!("{settings}\n")).unwrap();
        guests.iter().for_each(|name| folder.put(name, &guest(name)));
        folder
    }

    /// Fills the cache, from what `tests/build-guests` has compiled where it can.
    pub fn warm(self) -> Self {
        std::os::unix::fs::symlink(fs::canonicalize("target/test-home/cache").unwrap(), self.path("home/cache"))
            .unwrap();
        self.compile();
        self
    }

    pub fn compile(&self) {
        assert!(self.command(&["compile"]).stdout(Stdio::null()).status().unwrap().success());
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn put(&self, name: &str, wasm: &[u8]) {
        fs::write(self.path("draft"), wasm).unwrap();
        fs::rename(self.path("draft"), self.path(&format!("plugins/{name}.wasm"))).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("target/release/toolbay");
        command.args(args).env("TOOLBAY_HOME", self.path("home")).env("TOOLBAY_DIR", self.path("plugins"));
        command
    }
}

/// Killed when it is dropped.
pub struct Process(pub Child);

impl Process {
    fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).unwrap_or_default()
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(format!("/proc/{}/{folder}", self.0.id())).unwrap();
        entries.flatten().map(|entry| entry.file_name().into_string().unwrap()).collect()
    }

    pub fn resident_mb(&self) -> f64 {
        self.read("status").split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<f64>().unwrap()
            * 0.001024
    }

    pub fn descriptors(&self) -> usize {
        self.entries("fd").len()
    }

    /// Of the threads that it has now.
    pub fn cpu_ms(&self) -> f64 {
        let of_thread = |id: &String| self.read(&format!("task/{id}/schedstat")).split(' ').next()?.parse::<f64>().ok();
        self.entries("task").iter().filter_map(of_thread).sum::<f64>() / 1e6
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
