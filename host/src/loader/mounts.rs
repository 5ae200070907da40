//! Which folders may be granted: none that would expose Toolbay's own files, and none whose path a
//! plugin could redirect by leaving a symbolic link on the way to it.

use crate::catalog::status::Problem;
use crate::paths::Paths;
use crate::settings::{PluginSettings, Settings};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};

/// Where a path leads, and every folder that is looked into on the way.
struct Trail {
    end: PathBuf,
    through: Vec<PathBuf>,
}

impl Trail {
    fn of(path: &Path) -> Self {
        let mut trail = Self { end: PathBuf::new(), through: Vec::new() };
        trail.follow(path, &mut 40);
        // This gives a name its one spelling where the system ignores case.
        for path in trail.through.iter_mut().chain([&mut trail.end]) {
            *path = path.canonicalize().unwrap_or_else(|_| path.clone());
        }
        trail
    }

    fn follow(&mut self, path: &Path, links_left: &mut u32) {
        for part in path.components() {
            match part {
                Component::Normal(name) => {
                    self.through.push(self.end.clone());
                    match self.end.join(name).read_link() {
                        Ok(target) if *links_left > 0 => {
                            *links_left -= 1;
                            self.follow(&target, links_left);
                        }
                        _ => self.end.push(name),
                    }
                }
                Component::ParentDir => drop(self.end.pop()),
                Component::CurDir => {}
                root => self.end.push(root),
            }
        }
    }

    fn passes_through(&self, folder: &Path) -> bool {
        self.through.iter().any(|step| step.starts_with(folder))
    }
}

struct Protected {
    what: &'static str,
    trail: Trail,
    may_be_read: bool,
}

/// A plugin's name, and a folder that it may write to.
type Writable<'a> = (&'a str, PathBuf);

pub struct Checker<'a> {
    paths: &'a Paths,
    settings: &'a Settings,
    links: &'a [PathBuf],
    /// What is protected, and every folder that some plugin may write to.
    found: OnceCell<(Vec<Protected>, Vec<Writable<'a>>)>,
}

impl<'a> Checker<'a> {
    /// `links` are the plugin files that are symbolic links.
    pub fn new(paths: &'a Paths, settings: &'a Settings, links: &'a [PathBuf]) -> Self {
        Self { paths, settings, links, found: OnceCell::new() }
    }

    fn protected(&self) -> Vec<Protected> {
        let (paths, Settings { server, auth, plugin, .. }) = (self.paths, self.settings);
        let secrets = plugin.values().flat_map(|plugin| &plugin.secret).map(|secret| &secret.from_file);
        let secrets = secrets
            .chain(auth.token.iter().map(|token| &token.from_file))
            .chain([&server.seal_key_file, &server.store_file]);
        let mut all = Vec::new();
        let mut add =
            |what, may_be_read, path: &Path| all.push(Protected { what, may_be_read, trail: Trail::of(path) });
        add("the plugin folder", true, &paths.plugins);
        add("Toolbay's settings", false, &paths.settings);
        add("Toolbay's cache", false, &paths.cache);
        add("Toolbay's state", false, &paths.state);
        secrets.flatten().for_each(|file| add("a secret", false, file));
        server.audit_log.iter().for_each(|file| add("the audit log", false, file));
        server.ca_file.iter().for_each(|file| add("the CA file", true, file));
        self.links.iter().for_each(|link| add("a plugin's file", true, link));
        std::env::current_exe().iter().for_each(|program| add("Toolbay's program", true, program));
        if cfg!(unix) {
            // The environment, with its secrets, can be read there.
            add("the system's processes", false, Path::new("/proc"));
        }
        all
    }

    /// The settings with each folder at its real path.
    pub fn resolve<'s>(&self, settings: &'s PluginSettings) -> Result<Cow<'s, PluginSettings>, Problem> {
        if settings.read.is_empty() && settings.write.is_empty() && settings.secret.is_empty() {
            return Ok(Cow::Borrowed(settings));
        }
        let (protected, writable) = self.found.get_or_init(|| {
            let writable =
                self.settings.plugin.iter().flat_map(|(name, plugin)| {
                    plugin.write.values().map(|folder| (name.as_str(), Trail::of(folder).end))
                });
            (self.protected(), writable.collect())
        });
        let writer = |trail: &Trail| {
            let (writer, _) = writable.iter().find(|(_, folder)| trail.passes_through(folder))?;
            Some(format!("its path passes through a folder that {writer} may write to"))
        };
        let mut resolved = settings.clone();
        for (folders, writes) in [(&mut resolved.read, false), (&mut resolved.write, true)] {
            for (mount, folder) in folders {
                let trail = Trail::of(folder);
                let exposed = protected.iter().find(|Protected { trail: own, may_be_read, .. }| {
                    let overlaps = own.end.starts_with(&trail.end) || trail.end.starts_with(&own.end);
                    if writes { overlaps || own.passes_through(&trail.end) } else { overlaps && !may_be_read }
                });
                let verb = if writes { "write to" } else { "read" };
                let reason = exposed
                    .map(|own| format!("it would let the plugin {verb} {}", own.what))
                    .or_else(|| writer(&trail));
                if let Some(reason) = reason.or_else(|| (!trail.end.is_dir()).then(|| "there is no such folder".into()))
                {
                    return Err(Problem::detailed(
                        format!("the grant of {mount} is refused, as {reason}"),
                        folder.display(),
                    ));
                }
                *folder = trail.end;
            }
        }
        for (origin, file) in
            settings.secret.iter().filter_map(|secret| Some((&secret.origin, secret.from_file.as_ref()?)))
        {
            if let Some(reason) = writer(&Trail::of(file)) {
                return Err(Problem::detailed(
                    format!("the secret for {origin} is refused, as {reason}"),
                    file.display(),
                ));
            }
        }
        Ok(Cow::Owned(resolved))
    }
}
