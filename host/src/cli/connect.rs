//! `toolbay connect`.

mod clients;
pub mod formats;
mod remote;

pub use clients::{Client, Syntax};

use super::{Place, terminal};
use anyhow::{Context, Result};

use remote::Remote;
use std::path::Path;
use toolbay_core::paths;
use toolbay_core::settings::{Settings, ToolSearch};

/// Add Toolbay to a client's settings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolbay connect claude-code
  toolbay connect codex --tool-search --print
  toolbay connect cursor --project --dir ./plugins
  toolbay connect vscode --project --url https://tools.example.com/mcp --token-env TOOLBAY_TOKEN")]
pub struct Args {
    client: Client,

    /// Print the entry, and change no file
    #[arg(long)]
    print: bool,

    /// Write to this folder's settings, not the user's, in a form that colleagues can use
    #[arg(long)]
    project: bool,

    /// Point the client at this server, in place of a plugin folder
    #[arg(long, conflicts_with = "tool_search")]
    url: Option<url::Url>,

    /// The variable in which each person has their token for that server
    #[arg(long, requires = "url", value_name = "VAR")]
    token_env: Option<String>,

    /// Serve with --tool-search, for a client that ignores changes to the list of tools
    #[arg(long)]
    tool_search: bool,

    /// The entry's name
    #[arg(long, default_value = "toolbay")]
    name: String,
}

/// How a client is to start Toolbay.
pub struct Entry {
    name: String,
    command: String,
    folder: String,
    /// The arguments after the folder.
    flags: Vec<String>,
    home: Option<String>,
}

impl Entry {
    pub fn new(name: &str, folder: &Path) -> Result<Self> {
        let text = |path: &Path| {
            path.to_str().map(String::from).context("a client's settings cannot hold a path that is not Unicode")
        };
        Ok(Self {
            name: name.into(),
            command: text(&std::env::current_exe()?)?,
            folder: text(folder)?,
            flags: Vec::new(),
            home: clients::folder_in("TOOLBAY_HOME")?.as_deref().map(text).transpose()?,
        })
    }

    /// Names nothing of this machine, if the plugin folder is within the project. Returns whether it is.
    fn make_portable(&mut self, client: Client) -> Result<bool> {
        let project = paths::real(&std::env::current_dir()?);
        let folder = paths::real(Path::new(&self.folder));
        let Ok(within) = folder.strip_prefix(project) else { return Ok(false) };
        let steps = within.iter().map(|step| step.to_string_lossy().into_owned());
        self.folder = [client.project_root().into()].into_iter().chain(steps).collect::<Vec<_>>().join("/");
        self.command = "toolbay".into();
        self.home = None;
        Ok(true)
    }

    fn searches_tools(&self) -> bool {
        self.flags.iter().any(|flag| flag.starts_with("--tool-search"))
    }

    /// Takes over the flags that the user added to an earlier entry, whose arguments were `old`.
    fn keep_flags_of(&mut self, old: &[&str]) {
        if let ["serve", "--dir", _, old_flags @ ..] = old {
            let wanted = std::mem::take(&mut self.flags);
            self.flags = old_flags.iter().map(ToString::to_string).collect();
            if !self.searches_tools() {
                self.flags.extend(wanted);
            }
        }
    }

    fn args(&self) -> Vec<&str> {
        let mut args = vec!["serve", "--dir", &self.folder];
        args.extend(self.flags.iter().map(String::as_str));
        args
    }

    /// The text of a client's file, with this entry in it.
    fn added_to(&mut self, text: &str, client: Client) -> Result<String> {
        self.added_under(text, client.syntax(), &[client.syntax().servers().into()])
    }

    /// As `added_to`, where these keys lead to the table of servers.
    pub fn added_under(&mut self, text: &str, syntax: Syntax, section: &[String]) -> Result<String> {
        match syntax {
            Syntax::Toml => formats::toml(text, self),
            Syntax::Vscode => formats::json(text, section, Some("stdio"), self),
            Syntax::Json => formats::json(text, section, None, self),
        }
    }
}

pub fn run(place: Place, args: Args) -> Result<()> {
    let file = if args.project { args.client.project_file()? } else { args.client.user_file()? };
    if let Some(url) = &args.url {
        let remote = Remote::new(&args.name, args.client, url.clone(), args.token_env.clone())?;
        return put(&file, &args, &remote.what_it_offers(), |text| remote.added_to(text));
    }
    let settings = Settings::load(&place.paths.settings)?;
    let mut entry = Entry::new(&args.name, &place.paths.plugins)?;
    entry.flags.extend(args.tool_search.then(|| "--tool-search".into()));
    let is_portable = args.project && entry.make_portable(args.client)?;
    let offered = format!("what is in {}", place.paths.plugins.display());
    put(&file, &args, &offered, |text| entry.added_to(text, args.client))?;
    if !args.print {
        _ = std::fs::create_dir_all(&place.paths.plugins);
    }
    if args.project {
        advise_on_sharing(is_portable, args.client);
    }
    warn_of_variables(&settings);
    let searches_tools = entry.searches_tools() || settings.server.tool_search != ToolSearch::Off;
    if args.client.ignores_list_changes() && !searches_tools {
        terminal::remark(
            "This client sees a new plugin only after a restart. Connect with --tool-search, and new tools work at once.",
        );
    }
    Ok(())
}

/// Prints the entry, or writes it to the file. `add` gives a file's text with the entry in it.
fn put(file: &Path, args: &Args, offered: &str, mut add: impl FnMut(&str) -> Result<String>) -> Result<()> {
    if args.print {
        terminal::remark(&format!("For {}:", file.display()));
        return terminal::print_raw(&add("")?);
    }
    let old = paths::read_optional(file)?.unwrap_or_default();
    let new = add(&old).map_err(|error| {
        let reason = match error.downcast_ref() {
            Some(formats::OtherEntry::Remote) => format!("its entry {:?} is for a server at a URL", args.name),
            Some(formats::OtherEntry::Local) => format!("its entry {:?} starts a program", args.name),
            Some(formats::OtherEntry::SignedInElsewhere) => {
                format!("its entry {:?} is for another server, whose token would go to this one", args.name)
            }
            None => "it cannot be understood; --print shows what to add".into(),
        };
        error.context(format!("{} is left as it is, as {reason}", file.display()))
    })?;
    if new == old {
        return terminal::print(&format!("{} has Toolbay already.", file.display()));
    }
    // A file that is a link, as into a repository of dotfiles, stays one.
    let real_file = file.canonicalize().unwrap_or_else(|_| file.into());
    paths::write_shared(&real_file, new.as_bytes())?;
    terminal::print(&format!(
        "Wrote Toolbay's entry in {}. Restart the client, and it offers {offered}.",
        file.display()
    ))
}

fn advise_on_sharing(is_portable: bool, client: Client) {
    if !is_portable {
        return terminal::remark(
            "The entry names paths of this machine, so colleagues cannot use it. For them, keep the plugins within the project and name that folder with --dir, or give --url.",
        );
    }
    terminal::remark("Colleagues need `toolbay` on their PATH, and run `toolbay install` on that folder once.");
    if client.project_root() == "." {
        terminal::remark("This client finds the folder only when it is started in the project's root.");
    }
    if which::which("toolbay").is_err() {
        terminal::remark("Warning: `toolbay` is not on your own PATH, so the client will not find it.");
    }
}

fn warn_of_variables(settings: &Settings) {
    for (name, plugin) in &settings.plugin {
        for variable in plugin.secret.iter().filter_map(|secret| secret.from_env.as_ref()) {
            terminal::remark(&format!(
                "Warning: a secret of {name} comes from {variable}, and a client may not pass on your shell's environment. Keep it in a file with `from_file`."
            ));
        }
    }
}
