//! `toolbay new`.

use super::project::{Language, bundle};
use super::terminal;
use anyhow::{Result, ensure};
use std::path::Path;

/// Write a working plugin project into ./NAME
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay new hello --lang python")]
pub struct Args {
    /// The plugin's name: lower-case letters, digits, `-` and `_`
    name: String,

    /// The language to write it in
    #[arg(long, value_enum, default_value = "rust")]
    lang: Language,
}

/// Whether Cargo, Go, npm and pip all accept the name.
fn is_package_name(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte));
    is_plain && name.len() <= 64 && name.starts_with(char::is_alphabetic) && name.ends_with(char::is_alphanumeric)
}

pub fn run(Args { name, lang }: Args) -> Result<()> {
    ensure!(
        is_package_name(&name),
        "{name:?} cannot be a project's name: use lower-case letters and digits, starting with a letter, with `-` or `_` between"
    );
    let root = Path::new(&name);
    let is_empty = root.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_empty || !root.exists(), "./{name} exists already");
    bundle::write_template(lang, &name, root)?;
    bundle::write_sdk(lang, root)?;
    let ignored = match lang {
        Language::Rust => "target/",
        Language::Typescript => "node_modules/",
        Language::Python => "__pycache__/",
        Language::Go => "*.test",
        Language::C => "",
    };
    let install = if lang == Language::Typescript { "toolbay restore && " } else { "" };
    let test = lang.test_command();
    std::fs::write(
        root.join(".gitignore"),
        format!("# `toolbay restore` and `toolbay build` write the SDK there again.\n.toolbay/\n{ignored}\n"),
    )?;
    let settings = format!(
        "# The grants and limits that `toolbay dev` serves this project with.\n[plugin.{name}]\n# read = {{ \"/data\" = \"data\" }}\n# net = [\"https://api.example.com\"]\n"
    );
    std::fs::write(root.join(toolbay_core::paths::SETTINGS_FILE), settings)?;
    terminal::print(&format!(
        "Wrote ./{name}. Next:\n  toolbay build {name}\n  toolbay call greet '{{\"name\":\"Ada\"}}'\nIts unit test runs there with `{install}{test}`."
    ))
}
