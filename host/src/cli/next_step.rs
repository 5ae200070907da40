//! The command that another one suggests.

use std::path::Path;
use toolbay_core::paths::Paths;

/// It names the plugin folder unless `toolbay grant` would choose that one anyway.
pub fn grant(name: &str, paths: &Paths) -> String {
    let from_environment = std::env::var_os("TOOLBAY_DIR");
    let usual = Paths::new(from_environment.as_deref().map(Path::new), None);
    if usual.is_ok_and(|usual| usual.plugins == paths.plugins) {
        return format!("toolbay grant {name}");
    }
    let folder = paths.plugins.to_string_lossy();
    format!("toolbay grant {name} --dir {}", shlex::try_quote(&folder).unwrap_or_default())
}
