//! Who gets which name. None is ever taken over, since a client's "always allow" goes with it.

use super::{Entry, Plugin, Section};
use std::collections::BTreeMap;
use std::sync::Arc;

struct Claim {
    entry: Entry,
    keeps: bool,
    /// Whether the name already has the plugin's in front.
    qualified: bool,
}

pub fn assign(plugins: &[Arc<Plugin>], section: Section, reserved: &[String]) -> BTreeMap<String, Entry> {
    let mut claims = BTreeMap::<String, Vec<Claim>>::new();
    for plugin in plugins {
        for (index, definition) in plugin.definitions(section).enumerate() {
            let claim = Claim {
                entry: Entry { plugin: plugin.clone(), index },
                keeps: plugin.keeps(definition.key()),
                qualified: false,
            };
            claims.entry(format!("{}{}", plugin.guest.settings.prefix, definition.key())).or_default().push(claim);
        }
    }
    // A qualified name is longer than the one that it replaces, so settling the shortest first
    // means that every claim on a name is in before it is settled.
    let mut open: BTreeMap<_, _> = claims.into_iter().map(|(name, claims)| ((name.len(), name), claims)).collect();
    let mut names = BTreeMap::new();
    while let Some(((_, name), mut claims)) = open.pop_first() {
        let only = |wins: fn(&Claim) -> bool| {
            let mut found = claims.iter().enumerate().filter(|(_, claim)| wins(claim));
            found.next().filter(|_| found.next().is_none()).map(|(at, _)| at)
        };
        let winner = only(|_| true)
            .or_else(|| only(|claim| claim.keeps && !claim.qualified))
            .or_else(|| only(|claim| claim.qualified));
        if let Some(winner) = winner.filter(|_| !reserved.contains(&name)) {
            names.insert(name.clone(), claims.swap_remove(winner).entry);
        }
        for claim in claims.into_iter().filter(|claim| !claim.qualified) {
            let name = format!("{}_{name}", claim.entry.plugin.guest.name);
            open.entry((name.len(), name)).or_default().push(Claim { qualified: true, ..claim });
        }
    }
    names
}
