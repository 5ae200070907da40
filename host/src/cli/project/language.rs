//! The languages that a project can be in.

use anyhow::Result;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    Rust,
    Typescript,
    Python,
    Go,
    C,
}

impl Language {
    /// A folder with the files of several is taken for the first.
    pub(super) const IN_ORDER: [Self; 5] = [Self::Rust, Self::Python, Self::Typescript, Self::Go, Self::C];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Typescript => "typescript",
            Self::Python => "python",
            Self::Go => "go",
            Self::C => "c",
        }
    }

    /// The file that marks a project in this language, and names its package.
    pub(super) fn project_file(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Typescript => "package.json",
            Self::Python => "pyproject.toml",
            Self::Go => "go.mod",
            Self::C => "plugin.toml",
        }
    }

    pub fn test_command(self) -> &'static str {
        match self {
            Self::Rust => "cargo test",
            Self::Typescript => "npm test",
            Self::Python if cfg!(windows) => "py -m unittest",
            Self::Python => "python3 -m unittest",
            Self::Go => "go test",
            Self::C => "make check",
        }
    }

    pub(super) fn package_name(self, project_file: &str) -> Result<Option<String>> {
        // npm takes a file with a byte order mark.
        let text = project_file.trim_start_matches('\u{feff}');
        let package = match self {
            Self::Rust => toml::from_str::<Value>(text)?["package"].take(),
            Self::Python => toml::from_str::<Value>(text)?["project"].take(),
            Self::C => toml::from_str::<Value>(text)?["plugin"].take(),
            Self::Typescript => serde_json::from_str(text)?,
            Self::Go => return Ok(module_name(text).map(String::from)),
        };
        // An npm package's scope is no part of the plugin's name.
        Ok(package["name"].as_str().and_then(|name| name.rsplit('/').next()).map(String::from))
    }
}

/// The last element of a Go module's path, before any major version.
fn module_name(go_mod: &str) -> Option<&str> {
    let mut lines = go_mod.lines().map(str::split_whitespace);
    let path = lines.find_map(|mut words| (words.next()? == "module").then(|| words.next())?)?;
    let is_version = |element: &&str| element.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let mut elements = path.split("//").next()?.trim_matches(['"', '`']).rsplit('/');
    let last = elements.next()?;
    if is_version(&last) { elements.next().or(Some(last)) } else { Some(last) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_go_plugin_is_named_for_its_module() {
        for (go_mod, expected) in [
            ("module hello\n\ngo 1.24\n", Some("hello")),
            ("// module old\r\nmodule\t\"example.com/ada/hello/v2\" // Greets.\r\n", Some("hello")),
            ("module example.com/video//comment", Some("video")),
            ("module v2", Some("v2")),
            ("go 1.24\n", None),
        ] {
            assert_eq!(module_name(go_mod), expected);
        }
    }
}
