//! A plan in words. Someone else's file may have chosen any of it, so all that gives it reach is said.

use super::plan::Plan;
use std::fmt;
use std::path::Path;
use toolbay_core::model::Access;
use toolbay_core::paths;
use toolbay_core::text::visible;

/// Completes "NAME becomes".
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let server = &self.server;
        let source = &server.source;
        let words: Vec<_> = [source.program.to_string()].into_iter().chain(source.args.iter().cloned()).collect();
        write!(f, "the plugin {}: {}", self.plugin, visible(&words.join(" ")))?;
        write_list(f, "signs in at", server.oauth.server_urls())?;
        if self.is_there {
            return write!(f, "\n  It is in the folder already, and keeps the grants that it has.");
        }
        if self.is_converted {
            write!(f, "\n  is converted to a component, as no process can be confined here")?;
        }
        for grant in &self.grants {
            write!(f, "\n  may {grant}{}", where_it_leads(grant).unwrap_or_default())?;
        }
        for (option, value) in &self.options {
            write!(f, "\n  with {} as its option {option}", visible(value))?;
        }
        if !self.grants.iter().any(|grant| matches!(grant, Access::Net(_) | Access::Tcp(_))) {
            write!(f, "\n  gets no network")?;
        }
        write_list(f, "is installed with", &source.with)?;
        write_list(f, "runs the package's program", &source.bin)?;
        write_list(f, "gets the variables", source.env.keys())?;
        write_list(f, "gets what is in", server.env_file.iter().map(|file| paths::real(file).display().to_string()))?;
        write_list(f, "has these moved to Toolbay's secrets", self.secrets.keys())?;
        write_list(f, "gets the present value of", server.taken.keys())
    }
}

fn write_list(
    f: &mut fmt::Formatter<'_>,
    label: &str,
    items: impl IntoIterator<Item = impl AsRef<str>>,
) -> fmt::Result {
    let items: Vec<_> = items.into_iter().map(|item| visible(item.as_ref()).into_owned()).collect();
    if items.is_empty() { Ok(()) } else { write!(f, "\n  {label}: {}", items.join(", ")) }
}

fn where_it_leads(grant: &Access) -> Option<String> {
    let (Access::Read(folder) | Access::Write(folder)) = grant else { return None };
    let real = paths::real(Path::new(folder));
    (real != Path::new(folder)).then(|| format!(", which is a link to {}", visible(&real.to_string_lossy())))
}
