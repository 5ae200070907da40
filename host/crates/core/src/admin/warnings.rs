//! What is risky in a plugin's grants, alone or beside those of others.

use crate::address::Filter;
use crate::model::{Access, Feature, Manifest, PluginKind};
use crate::settings::{CallRule, Delivery, Endpoint, Origin, PluginSettings, Settings};

#[derive(Debug, PartialEq)]
pub enum Warning {
    /// The plugin has a grant that it does not ask for.
    Unrequested(Access),
    PrivateAddress(Origin),
    PrivateEndpoint(Endpoint),
    UnencryptedSecret(Origin),
    /// The plugin gets the real value, in this variable.
    RevealedSecret(String),
    DataAndNetwork,
    /// The plugin has private data, and these others have the network.
    OthersHaveNetwork(Vec<String>),
    /// The plugin has the network, and these others have private data.
    OthersHaveData(Vec<String>),
    /// This entry of `calls` allows no tool in the folder, as when it is mistyped.
    CallsNothing {
        rule: CallRule,
        nearest: Option<String>,
    },
    /// This entry of `calls` narrows nothing, since another allows more.
    CallsWithinWider(CallRule),
    /// Through `calls`, the plugin `by` reaches these plugins with private data, and these with the network.
    CallsJoin {
        by: String,
        data: Vec<String>,
        network: Vec<String>,
    },
}

pub fn of(name: &str, manifest: &Manifest, all: &Settings) -> Vec<Warning> {
    let settings = all.of(name);
    let mut warnings = Vec::new();
    let asked: Vec<_> =
        manifest.requests.iter().map(|request| settings.spelled_out(manifest, &request.access)).collect();
    // A server cannot ask, so most of its grants are the operator's own choice.
    if manifest.kind == PluginKind::Component {
        warnings
            .extend(settings.grants().into_iter().filter(|grant| !is_among(grant, &asked)).map(Warning::Unrequested));
    }

    let public_only = Filter::new(&PluginSettings::default(), 0);
    for origin in settings.net.iter().map(|rule| &rule.origin) {
        if origin.address().is_some_and(|address| !public_only.allows(address)) {
            warnings.push(Warning::PrivateAddress(origin.clone()));
        }
    }
    for endpoint in &settings.tcp {
        if endpoint.is_localhost() || endpoint.address().is_some_and(|address| !public_only.allows(address)) {
            warnings.push(Warning::PrivateEndpoint(endpoint.clone()));
        }
    }
    for secret in &settings.secret {
        match &secret.delivery {
            Delivery::Sent(sent) if sent.origin.is_https() => {}
            Delivery::Sent(sent) => warnings.push(Warning::UnencryptedSecret(sent.origin.clone())),
            Delivery::Revealed(variable) => warnings.push(Warning::RevealedSecret(variable.clone())),
        }
    }

    let others_with = |has: fn(&PluginSettings) -> bool| -> Vec<String> {
        let others = all.plugin.iter().filter(|(other, settings)| *other != name && has(settings));
        others.map(|(other, _)| other.clone()).collect()
    };
    let with_network = others_with(has_network);
    let with_data = others_with(has_private_data);
    if has_private_data(&settings) && has_network(&settings) {
        warnings.push(Warning::DataAndNetwork);
    }
    if has_private_data(&settings) && !with_network.is_empty() {
        warnings.push(Warning::OthersHaveNetwork(with_network));
    }
    if has_network(&settings) && !with_data.is_empty() {
        warnings.push(Warning::OthersHaveData(with_data));
    }
    warnings.extend(all.plugin.keys().filter_map(|by| joined_by_calls(by, name, all)));
    warnings
}

/// A part of what a plugin asks for is asked for too.
fn is_among(grant: &Access, asked: &[Access]) -> bool {
    let rule_of = |access: &Access| match access {
        Access::Calls(text) => CallRule::try_from(text.clone()).ok(),
        _ => None,
    };
    match rule_of(grant) {
        Some(granted) => asked.iter().filter_map(rule_of).any(|asked| asked.includes(&granted)),
        None if let Access::Read(mount) = grant
            && asked.contains(&Access::Write(mount.clone())) =>
        {
            true
        }
        None => asked.contains(grant),
    }
}

/// A warning for the grants of `name`, if it has a part in what `by` can join with no model in between.
fn joined_by_calls(by: &str, name: &str, all: &Settings) -> Option<Warning> {
    let reached = reached_from(by, all);
    let with = |has: fn(&PluginSettings) -> bool| -> Vec<String> {
        let having = all.plugin.iter().filter(|(plugin, settings)| reached.contains(&plugin.as_str()) && has(settings));
        having.map(|(plugin, _)| plugin.clone()).collect()
    };
    let data = with(has_private_data);
    let network = with(has_network);
    let is_joined = !data.is_empty() && !network.is_empty() && data.iter().chain(&network).any(|plugin| plugin != by);
    let passes_calls_on = reached.contains(&name) && !all.of(name).calls.is_empty();
    let has_part = passes_calls_on || data.iter().chain(&network).any(|plugin| plugin == name);
    (is_joined && has_part).then(|| Warning::CallsJoin { by: by.into(), data, network })
}

/// The plugin itself, those that it may call, and those that they may call in turn.
fn reached_from<'a>(first: &'a str, all: &'a Settings) -> Vec<&'a str> {
    let mut reached = vec![first];
    let mut next = 0;
    while let Some(caller) = reached.get(next).map(|caller| all.of(caller)) {
        next += 1;
        for plugin in all.plugin.keys().map(String::as_str) {
            if caller.enabled && !reached.contains(&plugin) && caller.calls.iter().any(|rule| rule.reaches(plugin)) {
                reached.push(plugin);
            }
        }
    }
    reached
}

fn has_private_data(settings: &PluginSettings) -> bool {
    let is_private = |grant: &Access| {
        matches!(
            grant,
            Access::Read(_)
                | Access::Write(_)
                | Access::Env(_)
                | Access::Secret { .. }
                | Access::Reveal(_)
                | Access::Allow(Feature::Roots)
        )
    };
    settings.enabled && (settings.unconfined || settings.grants().iter().any(is_private))
}

fn has_network(settings: &PluginSettings) -> bool {
    settings.enabled && (settings.has_network() || settings.unconfined || settings.allows(Feature::UrlElicitation))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_and_the_network_are_paired_among_enabled_plugins_only() {
        let text = "[plugin.data]\nallow = ['roots']
            [plugin.web]\nallow = ['url-elicitation']
            [plugin.off]\nenabled = false\nallow = ['roots', 'url-elicitation']";
        let all = Settings::parse(text, "t.toml".as_ref()).unwrap();
        assert_eq!(
            of("data", &Manifest::default(), &all),
            [Warning::Unrequested(Access::Allow(Feature::Roots)), Warning::OthersHaveNetwork(vec!["web".into()])]
        );
        assert_eq!(of("web", &Manifest::default(), &all)[1..], [Warning::OthersHaveData(vec!["data".into()])]);
    }

    #[test]
    fn calls_join_data_to_the_network_through_any_number_of_plugins() {
        let text = "[plugin.data]\nallow = ['roots']
            [plugin.web]\nallow = ['url-elicitation']
            [plugin.reader]\ncalls = ['data.read', 'reader']
            [plugin.script]\ncalls = ['reader', 'web']";
        let all = Settings::parse(text, "t.toml".as_ref()).unwrap();
        let join = Warning::CallsJoin { by: "script".into(), data: vec!["data".into()], network: vec!["web".into()] };
        for name in ["script", "reader", "data", "web"] {
            assert_eq!(of(name, &Manifest::default(), &all).last(), Some(&join), "{name}");
        }
        assert_eq!(joined_by_calls("reader", "reader", &all), None);
    }
}
