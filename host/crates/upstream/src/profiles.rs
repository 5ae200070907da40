//! What is known of published servers. `profiles.toml` has the data, and explains each key.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;
use toolbay_core::kind::{InstanceNeeds, Program};
use toolbay_core::model::{AccessRequest, OptionDefinition};
use toolbay_core::settings::Origin;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub asks: Vec<AccessRequest>,
    pub options: Vec<OptionDefinition>,
    env: BTreeMap<String, String>,
    programs: BTreeMap<String, Vec<String>>,
    pub writes: bool,
    pub folder: Option<String>,
    pub args: Vec<String>,
    pub with: Vec<String>,
    pub needs: InstanceNeeds,
    pub unused: Vec<String>,
    pub renames_uuids: bool,
    pub is_bridge: bool,
    pub admits_only_listed_clients: bool,
}

static PROFILES: LazyLock<BTreeMap<String, Profile>> =
    LazyLock::new(|| toml::from_str(include_str!("../profiles.toml")).expect("a test reads it"));

/// Whether the package only passes messages on to the URL in its arguments.
pub fn is_bridge(program: &Program) -> bool {
    Profile::of(program).is_bridge
}

impl Profile {
    /// An empty one for a server that is not known.
    pub fn of(program: &Program) -> &'static Self {
        static UNKNOWN: LazyLock<Profile> = LazyLock::new(Profile::default);
        let known_as = match program {
            Program::Url(url) => Program::Url(Origin::of(url).map(|origin| origin.to_string()).unwrap_or_default()),
            other => other.unversioned(),
        };
        PROFILES.get(&known_as.to_string()).unwrap_or(&UNKNOWN)
    }

    pub fn variables(&self, home: &str) -> impl Iterator<Item = (String, String)> {
        let plain = self.env.iter().map(move |(name, value)| (name.clone(), value.replace("{home}", home)));
        let programs = self.programs.iter().filter_map(|(name, places)| {
            Some((name.clone(), places.iter().find(|place| Path::new(place).exists())?.clone()))
        });
        plain.chain(programs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use toolbay_core::model::Access;
    use toolbay_core::settings::NetRule;

    #[test]
    fn every_profile_can_be_found_and_granted() {
        assert!(!PROFILES.is_empty());
        for (source, profile) in PROFILES.iter() {
            assert!(std::ptr::eq(Profile::of(&Program::parse(source).unwrap()), profile), "{source}");
            for request in &profile.asks {
                match &request.access {
                    Access::Net(rule) => assert!(NetRule::try_from(rule.clone()).is_ok(), "{source}"),
                    Access::Secret { origin, .. } => {
                        assert!(
                            profile.asks.iter().any(|other| other.access == Access::Net(origin.clone())),
                            "{source}"
                        );
                    }
                    _ => {}
                }
            }
        }
    }
}
