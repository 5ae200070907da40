//! `[plugin.NAME]`: one plugin's grants, names and limits.

use super::values::{check_scopes, resolve_all};
use super::{Approve, Approver, CallRule, Endpoint, NetRule, Place, Rate, Secret, Sent, Signer, Size, Time};
use crate::crypto::Digest;
use crate::model::{Feature, Lane};
use anyhow::{Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginSettings {
    pub enabled: bool,
    pub digest: Option<Digest>,
    /// Where `toolbay install` got the file.
    pub source: Option<String>,
    pub signer: Option<Box<Signer>>,

    pub read: BTreeMap<String, PathBuf>,
    pub write: BTreeMap<String, PathBuf>,
    pub net: Vec<NetRule>,
    pub tcp: Vec<Endpoint>,
    pub private_net: Vec<ipnet::IpNet>,
    pub env: BTreeMap<String, String>,
    pub secret: Vec<Secret>,
    pub allow: Vec<Feature>,
    pub calls: Vec<CallRule>,
    /// Runs a process with all the access of the host's user.
    pub unconfined: bool,
    pub options: BTreeMap<String, String>,

    pub prefix: String,
    pub keeps: Vec<String>,
    pub hide: Vec<String>,
    /// Which of an API's operations are tools, if not all.
    pub operations: Option<Vec<String>>,
    pub describe: BTreeMap<String, String>,
    pub scopes: Vec<String>,
    pub tool_scopes: BTreeMap<String, Vec<String>>,
    pub approve: Approve,
    pub approver: Approver,

    pub instances: Instances,
    pub timeout: Time,
    pub task_timeout: Time,
    pub idle_timeout: Time,
    pub memory: Size,
    pub total_memory: Size,
    pub concurrency: NonZeroUsize,
    pub tasks: NonZeroUsize,
    pub rate: Option<Rate>,
    pub result_size: Size,
    pub output_size: Size,
    pub store_size: Size,
    pub handles: usize,
    pub processes: NonZeroUsize,
    pub http_requests: usize,
    pub http_size: Size,
    /// How many calls of other tools one call may make, with those that they make in turn.
    pub inner_calls: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Instances {
    Fresh,
    Reused,
}

impl Default for PluginSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            digest: None,
            source: None,
            signer: None,
            read: BTreeMap::new(),
            write: BTreeMap::new(),
            net: Vec::new(),
            tcp: Vec::new(),
            private_net: Vec::new(),
            env: BTreeMap::new(),
            secret: Vec::new(),
            allow: Vec::new(),
            calls: Vec::new(),
            unconfined: false,
            options: BTreeMap::new(),
            prefix: String::new(),
            keeps: Vec::new(),
            hide: Vec::new(),
            operations: None,
            describe: BTreeMap::new(),
            scopes: Vec::new(),
            tool_scopes: BTreeMap::new(),
            approve: Approve::default(),
            approver: Approver::default(),
            instances: Instances::Fresh,
            timeout: Time::seconds(30),
            task_timeout: Time::seconds(3600),
            idle_timeout: Time::seconds(600),
            memory: Size::mib(256),
            total_memory: Size::mib(1024),
            concurrency: const { NonZeroUsize::new(64).unwrap() },
            tasks: const { NonZeroUsize::new(16).unwrap() },
            rate: None,
            result_size: Size::mib(8),
            output_size: Size::kib(64),
            store_size: Size::mib(64),
            handles: 256,
            processes: const { NonZeroUsize::new(512).unwrap() },
            http_requests: 100,
            http_size: Size::mib(64),
            inner_calls: 1000,
        }
    }
}

impl PluginSettings {
    pub(super) fn finish(&mut self, base: &Path) -> Result<()> {
        for (mount, folder) in self.read.iter().chain(&self.write) {
            ensure!(mount.starts_with('/'), "the path that the plugin sees, {mount:?}, must start with `/`");
            ensure!(!folder.as_os_str().is_empty(), "the folder for {mount:?} is empty");
            ensure!(
                !(self.read.contains_key(mount) && self.write.contains_key(mount)),
                "{mount:?} is in both `read` and `write`"
            );
        }
        for (index, secret) in self.secret.iter().enumerate() {
            self.check_secret(secret, &self.secret[..index])?;
        }
        let plain = self.prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        ensure!(plain, "`prefix` may hold only letters, digits, `_`, `-` and `.`");
        check_scopes(self.scopes.iter().chain(self.tool_scopes.values().flatten()))?;
        if let Some(signer) = &mut self.signer {
            signer.finish(base)?;
        }
        let secret_files = self.secret.iter_mut().filter_map(|secret| secret.from_file.as_mut());
        resolve_all(base, self.read.values_mut().chain(self.write.values_mut()).chain(secret_files));
        Ok(())
    }

    fn check_secret(&self, secret: &Secret, earlier: &[Secret]) -> Result<()> {
        secret.check().map_err(|error| anyhow::anyhow!("the secret for {}: {error}", secret.subject()))?;
        if let Some(variable) = secret.variable() {
            // One stand-in may serve several origins.
            let is_rival = |other: &Secret| {
                other.variable() == Some(variable) && (other.sent().is_none() || secret.sent().is_none())
            };
            let has_rival = self.env.contains_key(variable) || earlier.iter().any(is_rival);
            ensure!(!has_rival, "the variable {variable:?} is set twice, by `env`, `stand_in` or `reveal`");
        }
        let Some(Sent { origin, place, .. }) = secret.sent() else { return Ok(()) };
        ensure!(origin.is_exact(), "a secret goes to one origin, not to {origin}");
        ensure!(self.reaches(origin), "{origin} has a secret but is not in `net`");
        let noun = if matches!(place, Place::Header(_)) { "header" } else { "parameter" };
        ensure!(
            !earlier.iter().any(|other| other.is_sent_in(origin, place)),
            "{origin} has two secrets for the {noun} {place}, and only one can be sent"
        );
        Ok(())
    }

    /// Whether a file that passed under `old` has to be checked again.
    pub fn has_another_signer_than(&self, old: &Self) -> bool {
        self.signer.is_some() && self.signer != old.signer
    }

    pub fn time_for(&self, lane: Lane) -> Time {
        match lane {
            Lane::Call => self.timeout,
            Lane::Task => self.task_timeout,
        }
    }
}
