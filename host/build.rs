//! Embeds the console's page, and what lies outside this crate: the WIT, the SDKs, the project templates and
//! the plugins that ship.
//!
//! A checkout reads them in place. `cargo package` takes only what is under the crate, and skips
//! folders that hold a `Cargo.toml`, so `bundle/` links to each part and a package has those copies.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each part's name under `bundle/`, and its path in the repository.
const PARTS: [(&str, &str); 11] = [
    ("wit", "wit"),
    ("templates", "plugins/templates"),
    ("sdk-c", "plugins/sdk/c"),
    ("sdk-go", "plugins/sdk/go"),
    ("sdk-python", "plugins/sdk/python"),
    ("sdk-typescript", "plugins/sdk/typescript"),
    ("plugins-manifest", "plugins/Cargo.toml"),
    ("plugins-lock", "plugins/Cargo.lock"),
    ("plugins-config", "plugins/.cargo/config.toml"),
    ("code", "plugins/code"),
    ("notes", "plugins/notes"),
];

/// As `PARTS`, for crates. Each is two parts, `NAME-manifest` and `NAME-src`.
const CRATES: [(&str, &str); 7] = [
    ("sdk-rust", "plugins/sdk/rust"),
    ("sdk-rust-macros", "plugins/sdk/rust/macros"),
    ("docs", "plugins/docs"),
    ("files", "plugins/files"),
    ("folders", "plugins/folders"),
    ("sqlite", "plugins/sqlite"),
    ("web", "plugins/web"),
];

/// What `toolbay install NAME` offers.
const SHIPPED: [&str; 6] = ["code", "docs", "files", "notes", "sqlite", "web"];
/// Names a folder that has each of those as `NAME.wasm`, to be embedded.
const EMBED_VARIABLE: &str = "TOOLBAY_EMBED";

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let root = folder("CARGO_MANIFEST_DIR");
    let is_packaged = root.join("Cargo.toml.orig").exists();
    let mut parts = Vec::from(PARTS.map(|(link, path)| (link.to_owned(), path.to_owned())));
    for (link, path) in CRATES {
        parts.push((format!("{link}-manifest"), format!("{path}/Cargo.toml")));
        parts.push((format!("{link}-src"), format!("{path}/src")));
    }
    let mut files = String::new();
    for (link, path) in parts {
        let source = if is_packaged { root.join("bundle").join(link) } else { root.join("..").join(&path) };
        println!("cargo::rerun-if-changed={}", source.display());
        list(&source, &path, &mut files)?;
    }
    fs::write(folder("OUT_DIR").join("bundle.rs"), format!("&[{files}]"))?;
    fs::write(folder("OUT_DIR").join("shipped.rs"), format!("&[{}]", shipped()))?;

    let page = root.join("src/console/page");
    println!("cargo::rerun-if-changed={}", page.display());
    let mut files = String::new();
    list(&page, "", &mut files)?;
    fs::write(folder("OUT_DIR").join("page.rs"), format!("&[{files}]"))
}

fn shipped() -> String {
    println!("cargo::rerun-if-env-changed={EMBED_VARIABLE}");
    let built = env::var_os(EMBED_VARIABLE).map(PathBuf::from);
    let entry = |name| match &built {
        Some(folder) => format!("({name:?}, Some(include_bytes!({:?}))),", folder.join(format!("{name}.wasm"))),
        None => format!("({name:?}, None),"),
    };
    SHIPPED.map(entry).concat()
}

fn list(source: &Path, name: &str, files: &mut String) -> io::Result<()> {
    if source.is_file() {
        return writeln!(files, "({name:?}, include_str!({source:?})),").map_err(io::Error::other);
    }
    let mut children = fs::read_dir(source)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    for child in children.iter().filter_map(|child| child.to_str()) {
        let is_test = matches!(child, "test" | "tests") || child.ends_with("_test.go");
        let is_own_test = is_test && !name.starts_with("plugins/templates");
        if !(is_own_test || child.starts_with('.') || matches!(child, "node_modules" | "__pycache__")) {
            list(&source.join(child), &format!("{name}/{child}"), files)?;
        }
    }
    Ok(())
}
