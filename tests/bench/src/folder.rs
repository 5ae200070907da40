//! A plugin folder and a home for one measurement of one binary.

use crate::plan::Binary;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub struct Folder {
    pub binary: Binary,
    root: tempfile::TempDir,
}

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
    pub fn new(binary: Binary, guests: &[&str], settings: &str) -> Self {
        let folder = Self { binary, root: tempfile::tempdir().unwrap() };
        fs::create_dir(folder.path("home")).unwrap();
        folder.write("plugins/toolbay.toml", format!("{settings}\n"));
        for name in guests {
            folder.put(name, &binary.own_plugin(name).unwrap_or_else(|| guest(name)));
        }
        folder
    }

    /// Uses the binary's lasting cache, and fills it with what the folder holds.
    pub fn warm(self) -> Self {
        let cache = self.binary.cache();
        fs::create_dir_all(cache).unwrap();
        std::os::unix::fs::symlink(fs::canonicalize(cache).unwrap(), self.path("home/cache")).unwrap();
        self.compile();
        self
    }

    pub fn compile(&self) {
        assert!(self.command(&["compile"]).stdout(Stdio::null()).status().unwrap().success());
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    /// Writes a file in one step.
    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(self.path("draft"), bytes).unwrap();
        fs::rename(self.path("draft"), path).unwrap();
    }

    pub fn put(&self, name: &str, wasm: &[u8]) {
        self.write(&format!("plugins/{name}.wasm"), wasm);
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.at_home(Command::new(self.binary.path()), args)
    }

    /// Like `command`, under a limit such as `-n 256`.
    pub fn command_under_ulimit(&self, limit: &str, args: &[&str]) -> Command {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("ulimit {limit} && exec \"$0\" \"$@\"")).arg(self.binary.path());
        self.at_home(shell, args)
    }

    fn at_home(&self, mut command: Command, args: &[&str]) -> Command {
        command.args(args).env("TOOLBAY_HOME", self.path("home")).env("TOOLBAY_DIR", self.path("plugins"));
        command
    }
}
