//! Which folders may be granted: none that would expose Toolbay's own files, and none whose path a
//! plugin could redirect by leaving a symbolic link on the way to it.

mod route;

use crate::model::Problem;
use crate::paths::Paths;
use crate::settings::{PluginSettings, Settings};
use route::Route;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Something of Toolbay's own, which no plugin may write to.
struct Protected {
    what: &'static str,
    path: PathBuf,
    may_be_read: bool,
}

/// What the file system was like at one moment. Making one may take seconds on a dead mount.
pub struct Checker {
    routes: HashMap<PathBuf, Route>,
    protected: Vec<Protected>,
    /// Each folder that some plugin may write to, with that plugin's name.
    writers: HashMap<PathBuf, String>,
}

pub fn has_paths(settings: &PluginSettings) -> bool {
    paths_of(settings).next().is_some()
}

fn secret_files(settings: &PluginSettings) -> impl Iterator<Item = &PathBuf> {
    settings.secret.iter().filter_map(|secret| secret.from_file.as_ref())
}

fn paths_of(settings: &PluginSettings) -> impl Iterator<Item = &PathBuf> {
    settings.read.values().chain(settings.write.values()).chain(secret_files(settings))
}

fn protected(paths: &Paths, settings: &Settings, links: &[PathBuf]) -> Vec<Protected> {
    let Settings { server, auth, plugin, .. } = settings;
    let mut all = Vec::new();
    let mut add = |what, may_be_read, path: &Path| all.push(Protected { what, may_be_read, path: path.into() });
    add("the plugin folder", true, &paths.plugins);
    add("Toolbay's settings", false, &paths.settings);
    add("Toolbay's cache", false, &paths.cache);
    add("Toolbay's state", false, &paths.state);
    let tokens = auth.token.iter().filter_map(|token| token.from_file.as_ref());
    for file in
        plugin.values().flat_map(secret_files).chain(tokens).chain(&server.seal_key_file).chain(&server.store_file)
    {
        add("a secret", false, file);
    }
    for file in &paths.store_files.secrets {
        add("a secret", false, file);
    }
    for file in &paths.store_files.certificates {
        add("a certificate for the store", true, file);
    }
    if let Some(file) = &server.audit_log {
        add("the audit log", false, file);
    }
    if let Some(file) = &server.ca_file {
        add("the CA file", true, file);
    }
    for file in plugin.values().filter_map(|plugin| plugin.signer.as_ref()).flat_map(|signer| signer.files()) {
        add("a signer's key or root", true, file);
    }
    for link in links {
        add("a plugin's file", true, link);
    }
    if let Ok(program) = std::env::current_exe() {
        add("Toolbay's program", true, &program);
    }
    if cfg!(unix) {
        // The environment, with its secrets, can be read there.
        add("the system's processes", false, Path::new("/proc"));
    }
    all
}

/// Toolbay's own files and folders that no plugin may read, as they are written.
pub fn private_paths(paths: &Paths, settings: &Settings) -> Vec<PathBuf> {
    protected(paths, settings, &[]).into_iter().filter(|own| !own.may_be_read).map(|own| own.path).collect()
}

impl Checker {
    /// `links` are the plugin files that are symbolic links.
    pub fn new(paths: &Paths, settings: &Settings, links: &[PathBuf]) -> Self {
        let protected = protected(paths, settings, links);
        let all = settings.plugin.values().flat_map(paths_of).chain(protected.iter().map(|own| &own.path));
        let routes = route::follow_all(all.cloned().collect());
        let mut writers = HashMap::new();
        for (name, plugin) in &settings.plugin {
            for folder in plugin.write.values() {
                writers.entry(routes[folder].end.clone()).or_insert_with(|| name.clone());
            }
        }
        Self { routes, protected, writers }
    }

    /// Returns the settings with each folder at its real path. They must be among those that the
    /// checker was made with.
    pub fn resolve(&self, settings: &PluginSettings) -> Result<PluginSettings, Problem> {
        let mut resolved = settings.clone();
        for (folders, writes) in [(&mut resolved.read, false), (&mut resolved.write, true)] {
            for (mount, folder) in folders {
                let route = &self.routes[folder];
                if let Some(reason) = self.why_not_granted(route, writes) {
                    let summary = format!("the grant of {mount} is refused, as {reason}");
                    return Err(Problem::detailed(summary, folder.display()));
                }
                folder.clone_from(&route.end);
            }
        }
        for secret in &settings.secret {
            if let Some(file) = &secret.from_file
                && let Some(reason) = self.why_not_trusted(&self.routes[file])
            {
                let summary = format!("the secret for {} is refused, as {reason}", secret.subject());
                return Err(Problem::detailed(summary, file.display()));
            }
        }
        Ok(resolved)
    }

    /// The reason completes "it is refused, as".
    fn why_not_granted(&self, route: &Route, writes: bool) -> Option<String> {
        let is_exposed = |protected: &&Protected| {
            let own = &self.routes[&protected.path];
            let overlaps = own.end.starts_with(&route.end) || route.end.starts_with(&own.end);
            if writes { overlaps || own.passes_through(&route.end) } else { overlaps && !protected.may_be_read }
        };
        if let Some(exposed) = self.protected.iter().find(is_exposed) {
            let verb = if writes { "write to" } else { "read" };
            return Some(format!("it would let the plugin {verb} {}", exposed.what));
        }
        let why_no_folder = "there is no such folder; to give a plugin a file, grant the folder that holds it";
        self.why_not_trusted(route).or_else(|| (route.is_folder != Some(true)).then(|| why_no_folder.into()))
    }

    fn why_not_trusted(&self, route: &Route) -> Option<String> {
        if route.is_folder.is_none() {
            return Some("its path does not answer".into());
        }
        // A route starts at the root, so it has every folder above each of its steps too.
        let writer = route.through.iter().find_map(|step| self.writers.get(step))?;
        Some(format!("its path passes through a folder that {writer} may write to"))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Checks the plugin `a`, in a tree with the folders `data/inner` and `other` and a link `data/out` to `other`.
    fn check(settings: &str) -> Result<Vec<PathBuf>, String> {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        for folder in ["plugins", "home/state", "data/inner", "other"] {
            std::fs::create_dir_all(root.join(folder)).unwrap();
        }
        std::os::unix::fs::symlink("../other", root.join("data/out")).unwrap();
        let paths = Paths::new(Some(&root.join("plugins")), Some(&root.join("home"))).unwrap();
        let settings = Settings::parse(&format!("[plugin.a]\n{settings}"), &paths.settings).unwrap();
        let resolved =
            Checker::new(&paths, &settings, &[]).resolve(&settings.of("a")).map_err(|problem| problem.summary)?;
        Ok(paths_of(&resolved).map(|path| path.strip_prefix(&root).unwrap().into()).collect())
    }

    #[test]
    fn a_folder_is_granted_at_its_real_path() {
        assert_eq!(check("read = { '/r' = '../data/out' }"), Ok(vec!["other".into()]));
        assert_eq!(
            check("read = { '/r' = '../data' }\n[plugin.b]\nwrite = { '/w' = '../data' }"),
            Ok(vec!["data".into()])
        );
    }

    #[test]
    fn each_refusal_has_its_reason() {
        let writer = "\n[plugin.b]\nwrite = { '/w' = '../data' }";
        let secret = "net = ['https://a.example']\nsecret = [{ origin = 'https://a.example', header = 'k', from_file = '../data/key' }]";
        for (settings, reason) in [
            ("read = { '/r' = '..' }".into(), "read Toolbay's settings"),
            ("read = { '/r' = '../home/state' }".into(), "read Toolbay's state"),
            ("write = { '/w' = '.' }".into(), "write to the plugin folder"),
            ("read = { '/r' = '../absent' }".into(), "no such folder"),
            (format!("read = {{ '/r' = '../data' }}\n{secret}"), "read a secret"),
            (format!("read = {{ '/r' = '../data/inner' }}{writer}"), "that b may write to"),
            (format!("read = {{ '/r' = '../data/out' }}{writer}"), "that b may write to"),
            (format!("{secret}{writer}"), "the secret for https://a.example is refused"),
        ] {
            let refusal = check(&settings).unwrap_err();
            assert!(refusal.contains(reason), "{settings}: {refusal}");
        }
    }
}
