//! What the commands and the console both say of a change.

use std::collections::BTreeMap;
use toolbay_core::admin::{Installed, Rename, RolledBack, Warning};
use toolbay_core::catalog::{Section, status};
use toolbay_core::settings::PluginSettings;
use toolbay_core::text::{quoted, shortened, visible};

pub const APPROVED: &str = "Approved. It runs once: now if it still waits, or else when it is sent again.";
const STEERING: &str = "A model can be steered to carry data between them.";

pub fn grants(name: &str, settings: &PluginSettings) -> String {
    let grants = status::granted(settings);
    if grants.is_empty() {
        format!("{name} is granted nothing.")
    } else {
        format!("{name} may:\n  {}", grants.join("\n  "))
    }
}

/// What is to be said of an install, beside what the new file may do.
pub fn remarks_on_install(name: &str, installed: &Installed) -> Vec<String> {
    let mut lines = installed.remarks.clone();
    if installed.needs_met.reused {
        lines.push(format!(r#"It must remember its calls, so [plugin.{name}] now has `instances = "reused"`."#));
    }
    if installed.needs_met.serial {
        lines.push(format!("It must take its calls in turn, so [plugin.{name}] now has `concurrency = 1`."));
    }
    lines.extend(installed.failure.iter().map(|failure| format!("With no grants, {}", failure.in_lines())));
    lines.extend(renames(&installed.renames));
    lines
}

pub fn rolled_back(name: &str, RolledBack { digest, version, is_held, replaced, settings }: &RolledBack) -> String {
    let version = version.as_ref().map(|version| format!(" {}", visible(&shortened(version, 40)))).unwrap_or_default();
    let replaced = replaced.as_ref().map(|kept| format!(" The file that was there is kept as {}.", kept.display()));
    let standing = if *is_held {
        format!("It never had all the grants that {name} has now, so it is held back until you review it.")
    } else {
        grants(name, settings)
    };
    format!("Put back {name}{version} ({digest}).{}\n{standing}", replaced.unwrap_or_default())
}

/// One sentence for the tools of each plugin, and one for its prompts.
pub fn renames(renames: &[Rename]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for Rename { section, plugin, wanted, listed } in renames {
        let noun = if *section == Section::Prompts { "prompt" } else { "tool" };
        groups.entry((plugin, noun)).or_default().push((wanted, listed));
    }
    let sentence = |((plugin, noun), names): (_, Vec<(&String, &String)>)| {
        let (wanted, listed) = names[0];
        let why = status::why_renamed(names.len() - 1);
        format!("The {noun} {} of {plugin} is renamed to {}, {why}.", quoted(wanted), quoted(listed))
    };
    groups.into_iter().map(sentence).collect()
}

/// It follows "Warning: ".
pub fn warning(name: &str, warning: &Warning) -> String {
    match warning {
        Warning::Unrequested(grant) => {
            format!(
                "it may {grant}, and does not ask for that; `toolbay grant {name} --revoke` takes every grant away."
            )
        }
        Warning::PrivateAddress(origin) => format!("{origin} is on this machine or a private network."),
        Warning::PrivateEndpoint(endpoint) => format!("{endpoint} is on this machine or a private network."),
        Warning::UnencryptedSecret(origin) => format!("the secret for {origin} travels unencrypted."),
        Warning::RevealedSecret(variable) => {
            format!("{name} gets the real value of {}, and can send it wherever it may reach.", visible(variable))
        }
        Warning::DataAndNetwork => {
            format!("{name} has both private data and the network, so it could send one to the other.")
        }
        Warning::OthersHaveNetwork(others) => {
            format!("{name} has private data and the network is open to {}. {STEERING}", others.join(", "))
        }
        Warning::OthersHaveData(others) => {
            format!("{name} has the network and private data is open to {}. {STEERING}", others.join(", "))
        }
        Warning::CallsNothing { rule, nearest } => {
            let nearest = nearest.as_ref().map(|nearest| format!("; the nearest is {}", quoted(nearest)));
            format!(
                "{} in `calls` names no plugin or tool in the folder{}.",
                quoted(&rule.to_string()),
                nearest.unwrap_or_default()
            )
        }
        Warning::CallsWithinWider(rule) => format!(
            "{} is within a wider entry of `calls`; to allow less, delete that one from the settings.",
            quoted(&rule.to_string())
        ),
        Warning::CallsJoin { by, data, network } => format!(
            "through `calls`, {by} joins private data ({}) to the network ({}), so it could send one to the other \
             where no model or person sees it.",
            data.join(", "),
            network.join(", ")
        ),
    }
}
