//! Installing, reviewing and removing servers.

use crate::files::{Bundle, Descriptor, LockedPackage};
use crate::kind::Upstream;
use crate::profiles::Profile;
use crate::{packages, requests};
use anyhow::Result;
use futures_util::future::BoxFuture;
use std::path::{Path, PathBuf};
use toolbay_core::crypto::Digest;
use toolbay_core::kind::{Conversion, Converted, FetchedServer, Listed, Program, Rebuilt, ServerSource, Servers};
use toolbay_core::model::{Access, AccessRequest, Problem};
use toolbay_core::paths::Format;
use toolbay_core::settings::PluginSettings;

/// The descriptor for what `install` was given. Each key that was not given is as the `present` descriptor
/// of the same package has it, or else as its profile does.
pub fn descriptor_for(source: &ServerSource, present: Option<Descriptor>) -> Result<Descriptor> {
    if let Program::Command(runner) = &source.program
        && let Some(scheme) = match runner.as_str() {
            "npx" => Some("npm"),
            "uvx" => Some("pypi"),
            _ => None,
        }
    {
        anyhow::bail!("{runner} fetches at every start; name its package as {scheme}:PACKAGE");
    }
    let mut descriptor = Descriptor::of(source)?;
    let is_same_package =
        |old: &Descriptor| old.is_package() && old.program().unversioned() == source.program.unversioned();
    if let Some(old) = present.filter(is_same_package) {
        descriptor.bin = descriptor.bin.or(old.bin);
        descriptor.env = old.env.into_iter().chain(descriptor.env).collect();
        for (list, old) in [
            (&mut descriptor.args, old.args),
            (&mut descriptor.with, old.with),
            (&mut descriptor.secret_env, old.secret_env),
        ] {
            if list.is_empty() {
                *list = old;
            }
        }
    }
    let profile = Profile::of(&source.program);
    if descriptor.args.is_empty() {
        descriptor.args.clone_from(&profile.args);
    }
    if descriptor.with.is_empty() {
        descriptor.with.clone_from(&profile.with);
    }
    Ok(descriptor)
}

/// Makes a descriptor name the very version that was found for it.
fn fix_version(descriptor: &mut Descriptor, package: &mut LockedPackage) {
    let version = &package.version;
    let program = descriptor.program();
    let name = program.unversioned();
    descriptor.set_program(match &program {
        Program::Pypi(spec) => {
            let extras = spec.find('[').zip(spec.find(']')).map_or("", |(open, close)| &spec[open..=close]);
            Program::Pypi(format!("{}{extras}=={version}", name.text()))
        }
        _ => Program::Npm(format!("{}@{version}", name.text())),
    });
    package.asked = LockedPackage::asked_by(descriptor);
}

impl Upstream {
    /// Fetches the newest version that a descriptor allows, and makes the descriptor name that one.
    pub(crate) async fn lock_and_install(&self, name: &str, bundle: &mut Bundle) -> Result<()> {
        let storage = self.storage(name);
        let host = &self.parts.limits.settings;
        let mut package = packages::resolve(&bundle.descriptor, &storage, host).await?;
        fix_version(&mut bundle.descriptor, &mut package);
        bundle.package = Some(package);
        packages::install(bundle, &storage, host).await.map(drop)
    }

    async fn fetch_server(
        &self,
        name: &str,
        source: &ServerSource,
        settings: &PluginSettings,
    ) -> Result<FetchedServer> {
        let file = self.parts.paths.plugin_file_as(name, Format::Server);
        let present = std::fs::read(&file).ok().and_then(|bytes| Descriptor::parse(&bytes, &file).ok());
        let mut bundle = Bundle::new(descriptor_for(source, present)?);
        if bundle.descriptor.url.is_some() {
            // Nothing is sent to it until its origin is granted.
            bundle.needs_grants = true;
            let listed = Listed { lock: bundle.lock_text(), failure: None };
            return Ok(FetchedServer {
                program: source.program.clone(),
                descriptor: bundle.descriptor.to_text(),
                listed,
            });
        }
        self.probe_confinement(name, settings).await?;
        if bundle.descriptor.is_package() {
            self.lock_and_install(name, &mut bundle).await?;
        }
        let server = self.server(name, bundle.clone());
        // No grant cures a program that is not there.
        server.executable().await.map_err(|fault| match fault {
            toolbay_core::model::Fault::Unavailable(why) => anyhow::Error::msg(why),
            other => other.into(),
        })?;
        let mut failure = None;
        match server.list(&settings.without_grants(), Default::default()).await {
            Ok(listing) => bundle.listing = Some(listing),
            Err(failed) => {
                let is_needed_to_start = |request: &AccessRequest| !matches!(request.access, Access::Allow(_));
                let asks = requests::of(&bundle.descriptor).iter().any(is_needed_to_start);
                if failed.lacks.is_empty() && !asks && !settings.has_grants() {
                    anyhow::bail!("{}", failed.cause.problem.in_lines());
                }
                bundle.needs_grants = true;
                failure = Some(failed.cause);
            }
        }
        let listed = Listed { lock: bundle.lock_text(), failure };
        Ok(FetchedServer { program: bundle.descriptor.program(), descriptor: bundle.descriptor.to_text(), listed })
    }

    async fn rebuild_package(&self, name: &str, file: &Path) -> Result<Rebuilt> {
        let mut bundle = self.read_bundle(file)?;
        let storage = self.storage(name);
        let host = &self.parts.limits.settings;
        if bundle.descriptor.is_package() && bundle.package.is_none() {
            bundle.package = Some(packages::resolve(&bundle.descriptor, &storage, host).await?);
            packages::install(&bundle, &storage, host).await?;
            return Ok(Rebuilt::Locked(bundle.lock_text()));
        }
        if !packages::install(&bundle, &storage, host).await? {
            return Ok(Rebuilt::AlreadyThere);
        }
        // A running host looks again at once, where the folder can be written to, and else within a minute.
        let lock = Format::lock_of(file).and_then(|lock| std::fs::File::open(lock).ok());
        _ = lock.map(|lock| lock.set_modified(std::time::SystemTime::now()));
        Ok(Rebuilt::AsLocked)
    }

    async fn list_server(&self, name: &str, file: &Path, digest: Digest, settings: &PluginSettings) -> Result<Listed> {
        let mut bundle = self.read_bundle(file)?;
        let server = self.server(name, bundle.clone());
        anyhow::ensure!(server.digest == digest, "its files changed meanwhile; run the command again");
        server.installed()?;
        if !server.may_list(settings) && bundle.descriptor.url.is_some() {
            return Ok(Listed { lock: bundle.lock_text(), failure: None });
        }
        let failure = match server.list(settings, Default::default()).await {
            // A server may change its words only once it has been running for a while.
            Ok(listing) if Some(&listing) == bundle.listing.as_ref() => {
                bundle.listing = server.storage.seen(server.digest).or(Some(listing));
                None
            }
            Ok(listing) => {
                bundle.listing = Some(listing);
                None
            }
            Err(failed) => Some(failed.cause),
        };
        Ok(Listed { lock: bundle.lock_text(), failure })
    }
}

impl Servers for Upstream {
    fn fetch<'a>(
        &'a self,
        name: &'a str,
        source: &'a ServerSource,
        settings: &'a PluginSettings,
    ) -> BoxFuture<'a, Result<FetchedServer>> {
        Box::pin(self.fetch_server(name, source, settings))
    }

    fn convert<'a>(
        &'a self,
        name: &'a str,
        conversion: &'a Conversion,
        present: Option<&'a str>,
        settings: &'a PluginSettings,
    ) -> BoxFuture<'a, Result<Converted>> {
        Box::pin(self.convert_package(name, conversion, present, settings))
    }

    fn check_confinement<'a>(
        &'a self,
        name: &'a str,
        settings: &'a PluginSettings,
    ) -> BoxFuture<'a, Result<(), Problem>> {
        Box::pin(self.probe_confinement(name, settings))
    }

    fn requests(&self, source: &ServerSource) -> Result<Vec<AccessRequest>> {
        let is_closed = Profile::of(&source.program).admits_only_listed_clients;
        anyhow::ensure!(!is_closed, "its vendor admits only the clients that it lists");
        Ok(requests::of(&descriptor_for(source, None)?))
    }

    fn rebuild<'a>(&'a self, name: &'a str, file: &'a Path) -> BoxFuture<'a, Result<Rebuilt>> {
        Box::pin(self.rebuild_package(name, file))
    }

    fn list<'a>(
        &'a self,
        name: &'a str,
        file: &'a Path,
        digest: Digest,
        settings: &'a PluginSettings,
    ) -> BoxFuture<'a, Result<Listed>> {
        Box::pin(self.list_server(name, file, digest, settings))
    }

    fn files_of(&self, copy: &Path) -> Result<(String, String)> {
        let bundle = self.read_bundle(copy)?;
        Ok((bundle.descriptor.to_text(), bundle.lock_text()))
    }

    fn denied(&self, name: &str, file: &Path) -> Vec<AccessRequest> {
        let bundle = (Format::of(file) == Format::Server).then(|| self.read_bundle(file).ok()).flatten();
        bundle.map(|bundle| self.storage(name).denied(&bundle.descriptor.program())).unwrap_or_default()
    }

    fn has_state(&self, name: &str) -> bool {
        self.storage(name).has_files_at_home()
    }

    fn delete_state(&self, name: &str) -> Result<()> {
        self.storage(name).delete_homes()
    }

    fn prune(&self, name: &str, kept: &[PathBuf]) {
        let storage = self.storage(name);
        let is_descriptor = |file: &&PathBuf| Format::of(file) == Format::Server;
        if kept.iter().filter(is_descriptor).any(|file| file.exists()) {
            // What a file that cannot be read now may need is not known, so everything stays.
            let existing = kept.iter().filter(|file| file.exists());
            let Ok(bundles) = existing.map(|file| self.read_bundle(file)).collect::<Result<Vec<_>, _>>() else {
                return;
            };
            let folders: Vec<_> = bundles.iter().filter_map(|bundle| packages::folder_of(&storage, bundle)).collect();
            packages::prune(&storage, &folders);
        } else {
            packages::prune(&storage, &[]);
            storage.forget();
        }
        storage.remove_if_empty();
    }
}
