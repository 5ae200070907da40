//! Embeds the WIT, the SDKs and the project templates, which lie outside this crate.
//!
//! A checkout reads them in place. `cargo package` takes only what is under the crate, and skips
//! folders that hold a `Cargo.toml`, so `bundle/` links to each part and a package has those copies.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each part's name under `bundle/`, and its path in the repository.
const PARTS: [(&str, &str); 8] = [
    ("wit", "wit"),
    ("templates", "plugins/templates"),
    ("sdk-python", "plugins/sdk/python"),
    ("sdk-typescript", "plugins/sdk/typescript"),
    ("sdk-rust-manifest", "plugins/sdk/rust/Cargo.toml"),
    ("sdk-rust-src", "plugins/sdk/rust/src"),
    ("sdk-rust-macros-manifest", "plugins/sdk/rust/macros/Cargo.toml"),
    ("sdk-rust-macros-src", "plugins/sdk/rust/macros/src"),
];

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (root, out) = (folder("CARGO_MANIFEST_DIR"), folder("OUT_DIR"));
    let packaged = root.join("Cargo.toml.orig").exists();
    let source = |(link, path): (&str, &str)| match packaged {
        true => root.join("bundle").join(link),
        false => root.join("..").join(path),
    };
    let mut files = String::new();
    for part in PARTS {
        println!("cargo::rerun-if-changed={}", source(part).display());
        list(&source(part), part.1, &mut files)?;
    }
    fs::write(out.join("bundle.rs"), format!("&[{files}]"))?;
    // `bindgen!` takes its path only as a literal.
    let wit = source(PARTS[0]);
    let with_wit = format!("macro_rules! with_wit {{ ($then:ident) => {{ $then!({wit:?}); }} }}");
    fs::write(out.join("with_wit.rs"), with_wit)
}

fn list(source: &Path, name: &str, files: &mut String) -> io::Result<()> {
    if source.is_file() {
        return writeln!(files, "({name:?}, include_str!({source:?})),").map_err(io::Error::other);
    }
    let mut children = fs::read_dir(source)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    for child in children.iter().filter_map(|child| child.to_str()) {
        let sdk_tests = name.starts_with("plugins/sdk/") && matches!(child, "test" | "tests");
        if !(sdk_tests || child.starts_with('.') || matches!(child, "node_modules" | "__pycache__")) {
            list(&source.join(child), &format!("{name}/{child}"), files)?;
        }
    }
    Ok(())
}
