//! All that a server's process sees: its command, its variables and its files.

use super::Start;
use crate::files::{Bundle, Descriptor};
use crate::packages::{Installed, Runtime};
use crate::profiles::Profile;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use toolbay_confine::{Confinement, Entry, NAME_SERVER, Plan};
use toolbay_core::config::PluginConfig;
use toolbay_core::model::Fault;
use toolbay_core::paths::real;
use toolbay_core::registry::mounts;
use toolbay_core::settings::PluginSettings;
use toolbay_core::text::{quoted, visible};

const OWN: &str = "/toolbay";
pub const HOME: &str = "/toolbay/home";
const PACKAGE: &str = "/toolbay/package";
const BIN: &str = "/toolbay/bin";
const AUTHORITIES: &str = "/toolbay/ca.pem";

/// The system's programs and libraries.
const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/home/linuxbrew/.linuxbrew/Cellar",
    "/home/linuxbrew/.linuxbrew/lib",
    "/home/linuxbrew/.linuxbrew/opt",
    "/opt/google/chrome",
    // Of `/etc`, only what programs need in order to run.
    "/etc/alternatives",
    "/etc/chromium.d",
    "/etc/crypto-policies",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/etc/os-release",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/openssl.cnf",
    "/etc/timezone",
    "/var/cache/fontconfig",
];
/// Where people keep things of their own within `SYSTEM`.
const NOT_SYSTEM: [&str; 5] = ["/usr/home", "/usr/src", "/usr/local/etc", "/usr/local/src", "/usr/local/var"];

const TRUST_VARIABLES: [&str; 5] =
    ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"];
/// Browsers read no file of authorities, but take an authority as a policy.
const BROWSER_POLICIES: [&str; 2] =
    ["/etc/chromium/policies/managed/toolbay.json", "/etc/opt/chrome/policies/managed/toolbay.json"];

/// Whether a process has this path with no grant.
pub fn is_provided(path: &Path) -> bool {
    let is_within = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
    path == Path::new("/tmp") || is_within(&[OWN, "/dev", "/proc"]) || is_within(SYSTEM) && !is_within(&NOT_SYSTEM)
}

/// What a descriptor comes to on this machine.
pub struct Executable {
    descriptor: Descriptor,
    package: Option<Installed>,
    runtime: Option<Runtime>,
}

impl Executable {
    /// `package` is the bundle's, if it has one.
    pub async fn find(bundle: &Bundle, package: Option<Installed>) -> Result<Self, Fault> {
        let runtime = match &package {
            Some(package) => Some(package.launch.runtime.clone()),
            None => Runtime::named(bundle.descriptor.program().text()).await.transpose().map_err(unavailable)?,
        };
        Ok(Self { descriptor: bundle.descriptor.clone(), package, runtime })
    }

    /// What may explain a crash, as the end of its last words.
    pub(super) fn remark(&self) -> String {
        let unbuilt = self.package.iter().flat_map(|package| &package.launch.unbuilt).take(5);
        let names: Vec<_> = unbuilt.map(|name| visible(name)).collect();
        if names.is_empty() {
            return String::new();
        }
        format!("\n(Toolbay runs no install scripts, and these packages have them: {})", names.join(", "))
    }

    /// `package` is where the process sees the package's files.
    fn command(&self, package: &Path) -> Vec<String> {
        let text = |path: &Path| path.display().to_string();
        let mut command = self.descriptor.command.clone();
        match (&self.package, &self.runtime) {
            (Some(Installed { launch, .. }), _) => {
                command
                    .extend(launch.interpreter.iter().chain([&launch.program]).map(|part| text(&package.join(part))));
            }
            (None, Some(runtime)) => command[0] = text(&runtime.program),
            (None, None) => {}
        }
        command.extend(self.descriptor.args.clone());
        command
    }
}

fn unavailable(error: anyhow::Error) -> Fault {
    Fault::Unavailable(format!("{error:#}"))
}

pub async fn make(start: &Start<'_>) -> Result<Plan, Fault> {
    let settings = &start.config.settings;
    // A process would keep running without it long after the operator had supplied it.
    for secret in settings.secret.iter().filter(|secret| secret.sent().is_none()) {
        secret.read().map_err(unavailable)?;
    }
    if settings.unconfined {
        return unconfined(start);
    }
    let mut env = basics(HOME, format!("{BIN}:/usr/local/bin:/usr/bin:/bin"));
    let mut entries = system_entries(start);
    if settings.has_network() {
        let trusted = start.authority.trusted(start.config).await.map_err(unavailable)?;
        env.extend(TRUST_VARIABLES.map(|name| (name.into(), AUTHORITIES.into())));
        entries.push(text(AUTHORITIES, trusted.pem));
        entries
            .extend(crate::gateway::SYSTEM_BUNDLES.map(|at| Entry::Link { at: at.into(), target: AUTHORITIES.into() }));
        // Each look for updates would be a denial.
        let policy =
            serde_json::json!({ "CACertificates": [trusted.own_base64], "ComponentUpdatesEnabled": false }).to_string();
        entries.extend(BROWSER_POLICIES.map(|at| text(at, policy.clone())));
    }
    if let Some(package) = &start.executable.package {
        entries.push(Entry::Private { at: PACKAGE.into(), source: package.files.clone(), is_writable: false });
    }
    entries.push(Entry::Private { at: HOME.into(), source: start.home.into(), is_writable: true });
    entries.extend(granted_entries(settings)?);

    let http_ports = settings.net.iter().map(|rule| rule.origin.port());
    let ports: BTreeSet<_> = http_ports.chain(settings.tcp.iter().map(|endpoint| endpoint.port)).collect();
    env.extend(variables(start.config, &start.executable.descriptor, HOME));
    Ok(Plan {
        command: start.executable.command(Path::new(PACKAGE)),
        env,
        working_folder: HOME.into(),
        confinement: Some(Confinement {
            entries,
            ports: ports.into_iter().collect(),
            memory: settings.memory.bytes() as u64,
            processes: settings.processes.get() as u64,
        }),
    })
}

fn unconfined(start: &Start) -> Result<Plan, Fault> {
    if start.config.settings.secret.iter().any(|secret| secret.sent().is_some()) {
        let why = "it is unconfined, so its requests do not pass through Toolbay, and no secret can be added to them; \
                   use `reveal`";
        return Err(Fault::Unavailable(why.into()));
    }
    let executable = start.executable;
    let runtime_folder = executable.runtime.iter().filter_map(|runtime| runtime.program.parent()).map(PathBuf::from);
    let hosts_path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(runtime_folder.chain(std::env::split_paths(&hosts_path))).unwrap_or_default();
    let home = start.home.display().to_string();
    let mut env = basics(&home, path.to_string_lossy().into_owned());
    env.extend(variables(start.config, &executable.descriptor, &home));
    let package = executable.package.as_ref().map_or(Path::new(""), |package| &package.files);
    Ok(Plan { command: executable.command(package), env, working_folder: start.home.into(), confinement: None })
}

fn basics(home: &str, path: String) -> BTreeMap<String, String> {
    let fixed = [("HOME", home), ("USER", "toolbay"), ("LANG", "C.UTF-8"), ("PYTHONUNBUFFERED", "1"), ("PATH", &path)];
    fixed.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

/// A later one wins over an earlier one of the same name.
fn variables(config: &PluginConfig, descriptor: &Descriptor, home: &str) -> Vec<(String, String)> {
    let granted = config.variables().map(|(name, value)| (name.into(), value));
    Profile::of(&descriptor.program()).variables(home).chain(descriptor.env.clone()).chain(granted).collect()
}

fn text(at: &str, text: impl Into<String>) -> Entry {
    Entry::Text { at: at.into(), text: text.into() }
}

fn system_entries(start: &Start) -> Vec<Entry> {
    let mut entries = vec![
        text("/etc/passwd", format!("toolbay:x:1000:1000::{HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n")),
        text("/etc/group", "toolbay:x:1000:\nnogroup:x:65534:\n"),
        text("/etc/hosts", "127.0.0.1 localhost toolbay\n"),
        text("/etc/resolv.conf", format!("nameserver {NAME_SERVER}\n")),
        text("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"),
    ];
    let private = private_paths(start);
    let mut show = |shown: Vec<PathBuf>| {
        let is_within = |path: &&PathBuf| shown.iter().any(|folder| path.starts_with(folder) && *path != folder);
        let hidden: Vec<_> = private.iter().filter(is_within).cloned().map(Entry::Hidden).collect();
        entries.extend(shown.into_iter().map(Entry::System).chain(hidden));
    };
    show(SYSTEM.iter().map(PathBuf::from).collect());
    if let Some(runtime) = &start.executable.runtime {
        // A runtime in `~/bin` has the home folder for its prefix, and `~/lib` is none of its own.
        let has_own_prefix = dirs::home_dir().is_none_or(|home| real(&home) != runtime.prefix);
        let libraries = ["lib", "lib64"].map(|name| runtime.prefix.join(name)).into_iter().filter(|_| has_own_prefix);
        show(libraries.chain([runtime.program.clone()]).filter(|path| !is_provided(path)).collect());
        let is_node = runtime.command.file_stem().is_some_and(|name| name == "node");
        for name in if is_node { &["node"][..] } else { &["python", "python3"] } {
            entries.push(Entry::Link { at: Path::new(BIN).join(name), target: runtime.program.clone() });
        }
    }
    entries
}

/// What stays out of sight even if it is kept among the system's files.
fn private_paths(start: &Start) -> Vec<PathBuf> {
    let own = mounts::private_paths(start.paths, &start.settings).into_iter().chain([start.paths.plugins.clone()]);
    NOT_SYSTEM.map(PathBuf::from).into_iter().chain(own.map(|path| real(&path))).collect()
}

/// From the outermost in, so that none covers another.
fn granted_entries(settings: &PluginSettings) -> Result<Vec<Entry>, Fault> {
    let read = settings.read.iter().map(|(mount, folder)| (mount, folder, false));
    let write = settings.write.iter().map(|(mount, folder)| (mount, folder, true));
    let mut granted: Vec<_> = read.chain(write).collect();
    granted.sort_by_key(|(mount, ..)| Path::new(mount).components().count());
    let entry = |(mount, folder, is_writable): (&String, &PathBuf, bool)| {
        let at = Path::new(mount);
        let is_taken = [OWN, "/dev", "/proc"].iter().any(|own| at.starts_with(own)) || at == Path::new("/etc");
        if is_taken || at.parent().is_none() || mount.split('/').any(|part| part == "..") {
            return Err(Fault::Unavailable(format!(
                "a process cannot see a folder as {}; choose another path",
                quoted(mount)
            )));
        }
        Ok(Entry::Shared { at: at.into(), source: folder.clone(), is_writable })
    };
    granted.into_iter().map(entry).collect()
}
