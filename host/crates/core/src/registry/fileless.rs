//! Tables of the settings that have no plugin file.

use crate::catalog::status::{Health, Status};
use crate::model::Problem;
use crate::settings::{Approve, PluginSettings};

/// `without_table` are the names of the files that have no settings. A table that is disabled has a
/// status only if its name looks like a slip.
pub fn status(name: &str, settings: &PluginSettings, without_table: &[&str]) -> Option<Status> {
    let meant = if guards(settings) { without_table.iter().find(|file| is_slip_for(name, file)) } else { None };
    // A pin says that the plugin is meant to be here. Other settings may be waiting for theirs.
    let is_expected = settings.enabled && settings.digest.is_some();
    let problem = match (meant, is_expected) {
        (Some(file), _) => Some(format!(
            "it has no file, and the plugin {file} has no settings; if the name is a slip, {file} is unguarded, and if not, add an empty [plugin.{file}]"
        )),
        (None, true) if settings.source.is_some() => {
            Some("it is pinned, but its file is not in the folder; \"toolbay install\" fetches it".into())
        }
        (None, true) => Some("it is pinned, but its file is not in the folder".into()),
        (None, false) if settings.enabled => None,
        (None, false) => return None,
    };
    Some(Status {
        name: name.into(),
        kind: None,
        state: if is_expected { Health::Failed } else { Health::Absent },
        problem: problem.map(Problem::new),
        is_compiled: !is_expected,
    })
}

/// Whether a plugin that should have had these settings can do more without them.
fn guards(settings: &PluginSettings) -> bool {
    let hides = !settings.hide.is_empty() || settings.operations.is_some();
    let narrows = hides || !settings.scopes.is_empty() || !settings.tool_scopes.is_empty();
    let is_watched = settings.approve != Approve::default() || settings.signer.is_some();
    narrows || is_watched || !settings.enabled || settings.digest.is_some()
}

/// One letter is missing, added, wrong or swapped with the next, whatever the case.
fn is_slip_for(table: &str, file: &str) -> bool {
    strsim::osa_distance(&table.to_lowercase(), &file.to_lowercase()) <= 1
}
