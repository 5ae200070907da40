//! Settling a plugin's options and requests, from the operator's choices and answers.

mod operator;
mod secrets;

pub use operator::{Absent, Operator, Unattended};

use super::choices::{given, names_of};
use super::secrets::TypedSecret;
use super::{Answer, Choices, Refusal, Result};
use crate::model::{Access, Manifest, OptionDefinition, Raise, option_in};
use crate::paths::absolute;
use crate::settings::edit::{Change, Editor};
use crate::settings::{CallRule, Endpoint, NetRule, Origin, Place, PluginSettings, Size};
use crate::text::visible;
use anyhow::{anyhow, ensure};
use std::path::{Path, PathBuf};

/// It changes the editor's copy of the settings, and writes nothing.
pub struct Settling<'a> {
    pub editor: &'a mut Editor,
    pub manifest: &'a Manifest,
    /// Those of its requests that a server only tried.
    pub denied: &'a [Access],
    pub choices: &'a Choices,
    pub operator: &'a mut dyn Operator,
    pub secrets_folder: PathBuf,
}

impl Settling<'_> {
    /// Returns the secrets that were typed, whose files the settings now name.
    pub fn run(mut self) -> Result<Vec<TypedSecret>> {
        for option in &self.manifest.options {
            self.option(option)?;
        }
        self.choices.check(self.manifest, &self.editor.plugin_settings()?)?;
        for addition in &self.choices.additions {
            self.add(addition)?;
        }
        let mut requests: Vec<_> = self.manifest.requests.iter().map(|request| &request.access).collect();
        // Secrets come last, as each depends on whether its origin was granted.
        requests.sort_by_key(|access| matches!(access, Access::Secret { .. }));
        let mut typed = Vec::new();
        for access in requests {
            typed.extend(self.request(access)?);
        }
        Ok(typed)
    }

    /// Grants what the operator has named, if it needs no value.
    fn add(&mut self, addition: &Access) -> anyhow::Result<()> {
        let (key, value) = match addition {
            Access::Net(rule) => ("net", NetRule::try_from(rule.clone()).map(|rule| rule.to_string())),
            Access::Tcp(endpoint) => ("tcp", Endpoint::try_from(endpoint.clone()).map(|endpoint| endpoint.to_string())),
            Access::Calls(rule) => ("calls", CallRule::try_from(rule.clone()).map(|rule| rule.to_string())),
            Access::Allow(feature) => ("allow", Ok(feature.to_string())),
            // Its value is settled with the other requests.
            Access::Secret { origin, .. } if !self.reaches(origin)? => return self.add(&Access::Net(origin.clone())),
            _ => return Ok(()),
        };
        self.editor.apply(Change::Add { key, value: value.map_err(anyhow::Error::msg)? });
        // The operator has named this very machine as the server, which no look-up can have steered.
        let is_localhost =
            matches!(addition, Access::Net(rule) if Origin::of(rule).is_some_and(|origin| origin.is_localhost()));
        if is_localhost && self.manifest.kind.is_elsewhere() {
            for range in crate::address::LOOPBACK {
                self.editor.apply(Change::Add { key: "private_net", value: range.to_string() });
            }
        }
        Ok(())
    }

    fn reaches(&self, origin: &str) -> anyhow::Result<bool> {
        let settings = self.editor.plugin_settings()?;
        Ok(Origin::of(origin).is_some_and(|origin| settings.reaches(&origin)))
    }

    fn option(&mut self, option: &OptionDefinition) -> Result<()> {
        let name = &option.name;
        let before = self.editor.plugin_settings()?;
        let chosen = given(&self.choices.options, std::slice::from_ref(name));
        if chosen.is_some() || !before.options.contains_key(name) {
            let value = match chosen {
                Some(value) => Some(value.to_owned()),
                None => self.operator.option(option)?,
            };
            self.editor.apply(match value.filter(|value| !value.is_empty()) {
                Some(value) => Change::set_entry("options", name, value),
                None => Change::unset_entry("options", name),
            });
            self.follow_origins(name, &before)?;
            self.follow_endpoint(name, &before)?;
        }
        if option.required && self.editor.plugin_settings()?.option(self.manifest, name).is_none() {
            return Err(Refusal::MissingOption(name.clone()).into());
        }
        Ok(())
    }

    /// Where an option names an origin, the one that it named `before` loses its grant and secrets. An option
    /// may also be a part of another's default.
    fn follow_origins(&mut self, changed: &str, before: &PluginSettings) -> anyhow::Result<()> {
        for request in &self.manifest.requests {
            let Access::Net(asked) = &request.access else { continue };
            let now = self.editor.plugin_settings()?;

            let Some(option) = option_in(asked) else { continue };
            let origin = now.requested_origin(self.manifest, asked);
            ensure!(
                origin.is_some() || option != changed || now.option(self.manifest, option).is_none(),
                "the option {} must be a URL that starts with https:// or http://",
                visible(option)
            );
            if let Some(old) = before.requested_origin(self.manifest, asked)
                && Some(&old) != origin.as_ref()
            {
                self.withdraw(&Access::Net(old.to_string()), &now);
            }
        }
        Ok(())
    }

    /// The same for an option that names a host and port.
    fn follow_endpoint(&mut self, option: &str, before: &PluginSettings) -> anyhow::Result<()> {
        let asked = format!("{{{option}}}");
        if !self.manifest.requests.iter().any(|request| request.access == Access::Tcp(asked.clone())) {
            return Ok(());
        }
        let now = self.editor.plugin_settings()?;
        let endpoint = now.option(self.manifest, option).map(|text| Endpoint::try_from(text.to_owned()));
        let endpoint = endpoint.transpose().map_err(|why| anyhow!("the option {}: {why}", visible(option)))?;
        if let Some(old) = before.requested_endpoint(self.manifest, &asked)
            && Some(&old) != endpoint.as_ref()
        {
            self.withdraw(&Access::Tcp(old.to_string()), &now);
        }
        Ok(())
    }

    fn request(&mut self, access: &Access) -> anyhow::Result<Option<TypedSecret>> {
        let settings = self.editor.plugin_settings()?;
        let names = names_of(access, self.manifest, &settings);
        if self.choices.declines(&names) || self.choices.answer_to(access) == Some(&Answer::Consent(false)) {
            self.withdraw(access, &settings);
            return Ok(None);
        }
        let request = Request { access, is_granted: settings.satisfies(self.manifest, access), names, settings };
        match access {
            Access::Read(mount) => self.folder(&request, "read", mount)?,
            Access::Write(mount) => self.folder(&request, "write", mount)?,
            Access::Env(name) => self.variable(&request, name)?,
            Access::Net(_) | Access::Tcp(_) | Access::Allow(_) | Access::Calls(_) | Access::Raise(_) => {
                self.yes_or_no(&request)?
            }
            Access::Secret { .. } => return self.sent_secret(&request),
            Access::Reveal(variable) => return self.revealed_secret(&request, variable),
        }
        Ok(None)
    }

    fn folder(&mut self, request: &Request, key: &'static str, mount: &str) -> anyhow::Result<()> {
        let folder = match given(&self.choices.folders, &request.names).or(self.choices.value_for(request.access)) {
            Some("") => None,
            Some(folder) => Some(absolute(Path::new(folder))?),
            None if request.is_granted => None,
            None => self.operator.folder(request.access)?,
        };
        if let Some(folder) = folder {
            self.withdraw(request.access, &request.settings);
            self.editor.apply(Change::set_entry(key, mount, folder.display().to_string()));
        }
        Ok(())
    }

    fn variable(&mut self, request: &Request, name: &str) -> anyhow::Result<()> {
        let value = match given(&self.choices.variables, &request.names).or(self.choices.value_for(request.access)) {
            Some(value) => Some(value.to_owned()),
            None if request.is_granted => None,
            None => self.operator.variable(request.access)?,
        };
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            self.editor.apply(Change::set_entry("env", name, value));
        }
        Ok(())
    }

    fn yes_or_no(&mut self, request: &Request) -> anyhow::Result<()> {
        let is_known = match request.access {
            Access::Net(asked) => request.settings.requested_rule(self.manifest, asked).is_some(),
            Access::Tcp(asked) => request.settings.requested_endpoint(self.manifest, asked).is_some(),
            // `check` names a rule that cannot be granted.
            Access::Calls(asked) if CallRule::try_from(asked.clone()).is_err() => return Ok(()),
            _ => true,
        };
        let is_agreed = self.choices.answer_to(request.access) == Some(&Answer::Consent(true));
        ensure!(is_known || !is_agreed, "to let it {}, give that option a value", request.access);
        if request.is_granted || !is_known {
            return Ok(());
        }
        let access = request.settings.spelled_out(self.manifest, request.access);
        let is_allowed = if is_agreed {
            true
        } else if self.denied.contains(request.access) {
            self.operator.allows_denied(&access)?
        } else {
            self.operator.allows(&access)?
        };
        match access {
            _ if !is_allowed => {}
            Access::Raise(Raise::HttpRequests(count)) => {
                self.editor.apply(Change::SetNumber { key: "http_requests", value: count.into() });
            }
            Access::Raise(Raise::MemoryMib(mib)) => {
                self.editor.apply(Change::set("memory", format!("{mib}MiB")));
                if request.settings.total_memory.bytes() < Size::mib(mib).bytes() {
                    self.editor.apply(Change::set("total_memory", format!("{mib}MiB")));
                }
            }
            _ => self.add(&access)?,
        }
        Ok(())
    }

    /// Takes away whatever answers a request. `settings` must be the editor's as they now stand.
    fn withdraw(&mut self, access: &Access, settings: &PluginSettings) {
        match access {
            Access::Read(mount) | Access::Write(mount) => {
                self.editor.apply(Change::unset_entry("read", mount));
                self.editor.apply(Change::unset_entry("write", mount));
            }
            Access::Env(name) => self.editor.apply(Change::unset_entry("env", name)),
            Access::Allow(feature) => self.remove_from("allow", &settings.allow, |allowed| allowed == feature),
            Access::Net(asked) => {
                let Some(rule) = settings.requested_rule(self.manifest, asked) else { return };
                let is_lost = |granted: &NetRule| granted.origin == rule.origin && rule.covers(granted);
                self.remove_from("net", &settings.net, is_lost);
                if settings.net.iter().all(|granted| granted.origin != rule.origin || is_lost(granted)) {
                    self.remove_from("secret", &settings.secret, |secret| {
                        secret.sent().is_some_and(|sent| sent.origin == rule.origin)
                    });
                }
            }
            Access::Tcp(asked) => {
                let Some(endpoint) = settings.requested_endpoint(self.manifest, asked) else { return };
                self.remove_from("tcp", &settings.tcp, |granted| *granted == endpoint);
            }
            Access::Secret { origin: asked, header, stand_in, .. } => {
                let Some(origin) = settings.requested_origin(self.manifest, asked) else { return };
                self.remove_from("secret", &settings.secret, |secret| {
                    let has_its_variable = stand_in.as_ref().is_some_and(|variable| secret.is_revealed_in(variable));
                    has_its_variable || secret.is_sent_in(&origin, &Place::parse(header))
                });
            }
            Access::Reveal(name) => self.remove_from("secret", &settings.secret, |secret| secret.is_revealed_in(name)),
            Access::Calls(asked) => {
                let Ok(asked) = CallRule::try_from(asked.clone()) else { return };
                self.remove_from("calls", &settings.calls, |granted| asked.includes(granted));
            }
            Access::Raise(_) => {}
        }
    }

    fn remove_from<T>(&mut self, key: &'static str, list: &[T], is_removed: impl Fn(&T) -> bool) {
        self.editor.apply(Change::Retain { key, kept: list.iter().map(|item| !is_removed(item)).collect() });
    }
}

/// One of the plugin's requests, with the settings as they stand when its turn comes.
struct Request<'a> {
    access: &'a Access,
    names: Vec<String>,
    is_granted: bool,
    settings: PluginSettings,
}
