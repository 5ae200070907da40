//! Embeds the console's page, and the WIT, the SDKs and the project templates, which lie outside this crate.
//!
//! A checkout reads them in place. `cargo package` takes only what is under the crate, and skips
//! folders that hold a `Cargo.toml`, so `bundle/` links to each part and a package has those copies.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each part's name under `bundle/`, and its path in the repository.
const PARTS: [(&str, &str); 10] = [
    ("wit", "wit"),
    ("templates", "plugins/templates"),
    ("sdk-c", "plugins/sdk/c"),
    ("sdk-go", "plugins/sdk/go"),
    ("sdk-python", "plugins/sdk/python"),
    ("sdk-typescript", "plugins/sdk/typescript"),
    ("sdk-rust-manifest", "plugins/sdk/rust/Cargo.toml"),
    ("sdk-rust-src", "plugins/sdk/rust/src"),
    ("sdk-rust-macros-manifest", "plugins/sdk/rust/macros/Cargo.toml"),
    ("sdk-rust-macros-src", "plugins/sdk/rust/macros/src"),
];

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let root = folder("CARGO_MANIFEST_DIR");
    let is_packaged = root.join("Cargo.toml.orig").exists();
    let source = |(link, path): (&str, &str)| {
        if is_packaged { root.join("bundle").join(link) } else { root.join("..").join(path) }
    };
    let mut files = String::new();
    for part in PARTS {
        println!("cargo::rerun-if-changed={}", source(part).display());
        list(&source(part), part.1, &mut files)?;
    }
    fs::write(folder("OUT_DIR").join("bundle.rs"), format!("&[{files}]"))?;

    let page = root.join("src/console/page");
    println!("cargo::rerun-if-changed={}", page.display());
    let mut files = String::new();
    list(&page, "", &mut files)?;
    fs::write(folder("OUT_DIR").join("page.rs"), format!("&[{files}]"))
}

fn list(source: &Path, name: &str, files: &mut String) -> io::Result<()> {
    if source.is_file() {
        return writeln!(files, "({name:?}, include_str!({source:?})),").map_err(io::Error::other);
    }
    let mut children = fs::read_dir(source)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    for child in children.iter().filter_map(|child| child.to_str()) {
        let is_test = matches!(child, "test" | "tests") || child.ends_with("_test.go");
        let sdk_tests = is_test && name.starts_with("plugins/sdk/");
        if !(sdk_tests || child.starts_with('.') || matches!(child, "node_modules" | "__pycache__")) {
            list(&source.join(child), &format!("{name}/{child}"), files)?;
        }
    }
    Ok(())
}
