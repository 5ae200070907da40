//! The clients that `connect` knows, and where each keeps its servers.

use anyhow::{Context, Result, bail};
use std::path::PathBuf;
use toolbay_core::paths;

/// The family name of Claude Desktop's MSIX package on Windows.
const CLAUDE_PACKAGE: &str = "Claude_pzs8sxrjxfjjc";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    /// JSON too, with another name for the table and a `type` in each entry.
    Vscode,
    Toml,
}

impl Syntax {
    /// The key of the table of servers.
    pub fn servers(self) -> &'static str {
        match self {
            Self::Json => "mcpServers",
            Self::Vscode => "servers",
            Self::Toml => "mcp_servers",
        }
    }
}

impl Client {
    pub fn syntax(self) -> Syntax {
        match self {
            Self::Codex => Syntax::Toml,
            Self::Vscode => Syntax::Vscode,
            _ => Syntax::Json,
        }
    }

    /// The file that the client reads in every project.
    pub fn user_file(self) -> Result<PathBuf> {
        Ok(match self {
            Self::ClaudeCode => folder_in("CLAUDE_CONFIG_DIR")?.map_or_else(home, Ok)?.join(".claude.json"),
            Self::ClaudeDesktop => claude_desktop_file()?,
            Self::Cursor => home()?.join(".cursor").join("mcp.json"),
            Self::Vscode => self.project_file()?,
            Self::Codex => match folder_in("CODEX_HOME")? {
                Some(folder) => folder.join("config.toml"),
                None => home()?.join(".codex").join("config.toml"),
            },
            // Gemini CLI's variable stands for the home folder, and not for `.gemini` in it.
            Self::Gemini => folder_in("GEMINI_CLI_HOME")?.map_or_else(home, Ok)?.join(".gemini").join("settings.json"),
        })
    }

    /// The file that the client reads in the working folder alone.
    pub fn project_file(self) -> Result<PathBuf> {
        let project = std::env::current_dir()?;
        Ok(match self {
            Self::ClaudeCode => project.join(".mcp.json"),
            Self::ClaudeDesktop => bail!("Claude Desktop has no settings for a project"),
            Self::Cursor => project.join(".cursor").join("mcp.json"),
            Self::Vscode => project.join(".vscode").join("mcp.json"),
            Self::Codex => project.join(".codex").join("config.toml"),
            Self::Gemini => project.join(".gemini").join("settings.json"),
        })
    }

    /// How an entry in the project's file names the project's root. The clients that have no variable for
    /// that start a server in the folder where they were started themselves.
    pub fn project_root(self) -> &'static str {
        match self {
            Self::Cursor | Self::Vscode => "${workspaceFolder}",
            _ => ".",
        }
    }

    pub fn ignores_list_changes(self) -> bool {
        matches!(self, Self::ClaudeDesktop | Self::Codex)
    }
}

fn home() -> Result<PathBuf> {
    dirs::home_dir().context("this user has no home folder")
}

/// The folder that an environment variable names. An empty variable counts as unset, as it does for the clients.
pub fn folder_in(variable: &str) -> Result<Option<PathBuf>> {
    match std::env::var_os(variable) {
        Some(folder) if !folder.is_empty() => paths::absolute(folder.as_ref()).map(Some),
        _ => Ok(None),
    }
}

/// Windows gives a packaged app a private settings folder, laid over the user's. A file there hides
/// the usual one, so none is created while the usual one holds the user's servers.
fn claude_desktop_file() -> Result<PathBuf> {
    let file_in = |folder: PathBuf| folder.join("Claude").join("claude_desktop_config.json");
    let usual = file_in(dirs::config_dir().context("this user has no settings folder")?);
    let package = dirs::data_local_dir().map(|local| local.join("Packages").join(CLAUDE_PACKAGE));
    if let Some(package) = package.filter(|package| package.is_dir()) {
        let private = file_in(package.join("LocalCache").join("Roaming"));
        if private.exists() || !usual.exists() {
            return Ok(private);
        }
    }
    Ok(usual)
}
