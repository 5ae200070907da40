//! The flags that grant what a plugin does not ask for.

use crate::cli::terminal;
use anyhow::{Context, Result};
use toolbay_core::admin::Choices;
use toolbay_core::model::{Access, Feature};
use toolbay_core::settings::Origin;

#[derive(clap::Args)]
#[group(id = "additions")]
#[command(next_help_heading = "Beside what it asks for")]
pub struct Additions {
    /// An origin, perhaps with methods and a path: 'GET https://api.example.com/search/*'
    #[arg(long, value_name = "ORIGIN")]
    net: Vec<String>,
    /// A raw connection, for a process
    #[arg(long, value_name = "HOST:PORT")]
    tcp: Vec<String>,
    /// Tools that it may call: those of a PLUGIN, one as PLUGIN.TOOL, or '*' for all
    #[arg(long, value_name = "TOOLS")]
    calls: Vec<String>,
    /// A folder to read
    #[arg(long, value_name = "MOUNT=DIR", value_parser = terminal::mount)]
    read: Vec<(String, String)>,
    /// A folder to read and write
    #[arg(long, value_name = "MOUNT=DIR", value_parser = terminal::mount)]
    write: Vec<(String, String)>,
    /// sampling, roots, url-elicitation, apps or dynamic
    #[arg(long, value_name = "FEATURE", value_parser = Feature::parse)]
    allow: Vec<Feature>,
    /// A secret that it never sees: VAR holds a stand-in, swapped in that header (Authorization) or ?parameter
    #[arg(long, value_name = "VAR=[HEADER@]ORIGIN", value_parser = stand_in)]
    stand_in: Vec<Access>,
    /// A secret that Toolbay adds to its requests: a Bearer token, or the whole of that header or ?parameter
    #[arg(long, value_name = "[HEADER@]ORIGIN", value_parser = secret)]
    secret: Vec<Access>,
    /// A secret whose real value it gets, in this variable
    #[arg(long, value_name = "VAR")]
    reveal: Vec<String>,
}

fn sent(place: &str, stand_in: Option<String>) -> Result<Access> {
    let named = place.split_once('@');
    let (header, origin) = named.unwrap_or(("Authorization", place));
    let origin = Origin::of(origin).context("expected an origin such as https://api.example.com")?.to_string();
    let prefix = if named.is_none() && stand_in.is_none() { "Bearer " } else { "" };
    Ok(Access::Secret { origin, header: header.into(), prefix: prefix.into(), stand_in })
}

fn secret(text: &str) -> Result<Access> {
    sent(text, None)
}

fn stand_in(text: &str) -> Result<Access> {
    let (variable, place) = terminal::pair(text)?;
    sent(&place, Some(variable))
}

impl Additions {
    pub fn add_to(self, choices: &mut Choices) {
        let additions = &mut choices.additions;
        additions.extend(self.net.into_iter().map(Access::Net));
        additions.extend(self.tcp.into_iter().map(Access::Tcp));
        additions.extend(self.calls.into_iter().map(Access::Calls));
        additions.extend(self.read.iter().map(|(mount, _)| Access::Read(mount.clone())));
        additions.extend(self.write.iter().map(|(mount, _)| Access::Write(mount.clone())));
        additions.extend(self.allow.into_iter().map(Access::Allow));
        additions.extend(self.stand_in);
        additions.extend(self.secret);
        additions.extend(self.reveal.into_iter().map(Access::Reveal));
        choices.folders.extend(self.read.into_iter().chain(self.write));
    }
}
