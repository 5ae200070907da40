//! What the operator has decided before any question is asked, and which requests that is about.

use super::Refusal;
use crate::model::{Access, Manifest, Raise};
use crate::settings::PluginSettings;

/// Each pair is a name and its value. Of two with one name, the later counts.
#[derive(Default)]
pub struct Choices {
    pub options: Vec<(String, String)>,
    pub folders: Vec<(String, String)>,
    pub variables: Vec<(String, String)>,
    pub secret_variables: Vec<(String, String)>,
    pub secret_files: Vec<(String, String)>,
    /// What to grant beside what the plugin asks for. Those that need a value get it like any request.
    pub additions: Vec<Access>,
    pub declined: Vec<String>,
    /// For a front end that knows the requests themselves, and so needs no names for them.
    pub answers: Vec<(Access, Answer)>,
    /// Lets any later file under the plugin's name serve with its grants.
    pub no_pin: bool,
}

#[derive(Clone, PartialEq, serde::Deserialize)]
#[serde(untagged)]
pub enum Answer {
    /// A no also takes away what was granted for the request.
    Consent(bool),
    /// A folder, a variable's value or a secret.
    Value(String),
}

/// Which list of the [`Choices`] a name is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Option,
    Folder,
    Variable,
    SecretVariable,
    SecretFile,
    Declined,
}

impl Choice {
    fn can_name(self, access: &Access) -> bool {
        match self {
            Self::Option => false,
            Self::Folder => matches!(access, Access::Read(_) | Access::Write(_)),
            Self::Variable => matches!(access, Access::Env(_)),
            Self::SecretVariable | Self::SecretFile => matches!(access, Access::Secret { .. } | Access::Reveal(_)),
            Self::Declined => true,
        }
    }
}

/// A slash at the end of a path or an origin makes no difference.
fn is_among(name: &str, names: &[String]) -> bool {
    names.iter().any(|known| known.trim_end_matches('/') == name.trim_end_matches('/'))
}

/// The value that is given for any of the names.
pub fn given<'a>(pairs: &'a [(String, String)], names: &[String]) -> Option<&'a str> {
    pairs.iter().rfind(|(name, _)| is_among(name, names)).map(|(_, value)| value.as_str())
}

/// The names by which a choice can mean a request. A secret's last name is the one that fits it alone.
pub fn names_of(access: &Access, manifest: &Manifest, settings: &PluginSettings) -> Vec<String> {
    let spelled_out =
        |asked: &str| settings.requested_origin(manifest, asked).map_or(asked.into(), |origin| origin.to_string());
    match access {
        Access::Read(name) | Access::Write(name) | Access::Env(name) | Access::Reveal(name) => vec![name.clone()],
        Access::Net(asked) => vec![spelled_out(asked), asked.clone()],
        Access::Tcp(asked) => {
            let endpoint = settings.requested_endpoint(manifest, asked);
            endpoint.map(|endpoint| endpoint.to_string()).into_iter().chain([asked.clone()]).collect()
        }
        Access::Secret { origin: asked, header, stand_in, .. } => {
            let origin = spelled_out(asked);
            let exact = format!("{header}@{origin}");
            [origin, asked.clone(), header.clone()].into_iter().chain(stand_in.clone()).chain([exact]).collect()
        }
        Access::Raise(Raise::MemoryMib(_)) => vec!["memory".into()],
        Access::Raise(Raise::HttpRequests(_)) => vec!["http_requests".into()],
        Access::Calls(rule) => vec!["calls".into(), rule.clone()],
        Access::Allow(feature) => vec![feature.to_string()],
    }
}

impl Choices {
    pub(super) fn answer_to(&self, request: &Access) -> Option<&Answer> {
        self.answers.iter().rfind(|(asked, _)| asked == request).map(|(_, answer)| answer)
    }

    pub(super) fn value_for(&self, request: &Access) -> Option<&str> {
        match self.answer_to(request)? {
            Answer::Value(value) if !value.trim().is_empty() => Some(value),
            _ => None,
        }
    }

    pub(super) fn declines(&self, names: &[String]) -> bool {
        self.declined.iter().any(|declined| is_among(declined, names))
    }

    fn named(&self) -> impl Iterator<Item = (Choice, &String)> {
        let lists = [
            (Choice::Option, &self.options),
            (Choice::Folder, &self.folders),
            (Choice::Variable, &self.variables),
            (Choice::SecretVariable, &self.secret_variables),
            (Choice::SecretFile, &self.secret_files),
        ];
        let with_values =
            lists.into_iter().flat_map(|(choice, pairs)| pairs.iter().map(move |(name, _)| (choice, name)));
        with_values.chain(self.declined.iter().map(|name| (Choice::Declined, name)))
    }

    /// A mistyped name must not pass for a declined request, nor for a granted one, and a secret
    /// must go nowhere but where it was meant to. `settings` must have the options' final values.
    pub(super) fn check(&self, manifest: &Manifest, settings: &PluginSettings) -> Result<(), Refusal> {
        for (choice, name) in self.named() {
            let known = known_names(choice, manifest, settings);
            if !is_among(name, &known) {
                return Err(Refusal::UnknownName { choice, name: name.clone(), known });
            }
            if matches!(choice, Choice::SecretVariable | Choice::SecretFile) {
                let exact = self.secrets_named(name, manifest, settings);
                if exact.len() > 1 {
                    return Err(Refusal::AmbiguousSecret { choice, name: name.clone(), exact });
                }
            }
        }
        Ok(())
    }

    /// The exact name of each secret that would get a value given for `name`.
    fn secrets_named(&self, name: &str, manifest: &Manifest, settings: &PluginSettings) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        for request in &manifest.requests {
            let Access::Secret { origin, .. } = &request.access else { continue };
            let mut names = names_of(&request.access, manifest, settings);
            let has_origin = settings.requested_origin(manifest, origin).is_some();
            if has_origin && is_among(name, &names) && !self.declines(&names) {
                let exact = names.pop().unwrap_or_default();
                if !found.iter().any(|other| other.eq_ignore_ascii_case(&exact)) {
                    found.push(exact);
                }
            }
        }
        found
    }
}

fn known_names(choice: Choice, manifest: &Manifest, settings: &PluginSettings) -> Vec<String> {
    if choice == Choice::Option {
        return manifest.options.iter().map(|option| option.name.clone()).collect();
    }
    let mut known = Vec::new();
    for request in manifest.requests.iter().filter(|request| choice.can_name(&request.access)) {
        for name in names_of(&request.access, manifest, settings) {
            if !known.contains(&name) {
                known.push(name);
            }
        }
    }
    known
}
