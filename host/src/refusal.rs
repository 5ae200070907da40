//! Sentences for the changes that `Admin` refuses, with the flag or the command that helps.

use anyhow::anyhow;
use toolbay_core::admin::{Choice, Error, Refusal, StrayGuard};
use toolbay_core::text::{quoted, visible};

/// `plugin` is the name of the plugin that was to be changed.
pub fn worded(plugin: &str, error: Error) -> anyhow::Error {
    match error {
        Error::Refused(refusal) => anyhow!(sentence(plugin, &refusal)),
        Error::Failed(error) => error,
    }
}

fn sentence(plugin: &str, refusal: &Refusal) -> String {
    match refusal {
        Refusal::NoFile(file) => {
            format!(
                "there is no {}; give a plugin's name as `toolbay list` shows it, without .wasm or .mcp.toml. An API's file is named NAME.openapi.yaml or .json",
                file.display()
            )
        }
        Refusal::NoPlugin { folder } => format!("there is no plugin {plugin} in {}", folder.display()),
        Refusal::PinNotInstalled { pin } => format!(
            "{plugin} is pinned to {pin}, which is not installed, so nothing was changed; fetch that version with `toolbay install`, or delete `digest` under [plugin.{plugin}] to pin the folder's file instead"
        ),
        Refusal::StrayGuards(strays) => {
            let lines: String = strays.iter().map(stray_guard).collect();
            format!(
                "nothing was changed, as a name under [plugin.{plugin}] guards nothing in this version; correct or delete it in toolbay.toml{lines}"
            )
        }
        Refusal::MissingOption(option) => {
            format!("{plugin} needs the option {0}; give it with --option {0}=VALUE", visible(option))
        }
        Refusal::UnknownName { choice, name, known } if known.is_empty() => {
            format!("{} names {name:?}, and {plugin} asks for nothing of that kind", flag(*choice))
        }
        Refusal::UnknownName { choice, name, known } => format!(
            "{} names {name:?}, which is not among what {plugin} asks for: {}",
            flag(*choice),
            visible(&known.join(", "))
        ),
        Refusal::AmbiguousSecret { choice, name, exact } => format!(
            "{} names {name:?}, which is ambiguous, as {plugin} asks for more than one such secret; name one as HEADER@ORIGIN: {}",
            flag(*choice),
            visible(&exact.join(", "))
        ),
        Refusal::UndecidedState => {
            format!(
                "nothing was installed, as another plugin has stored data under the name {plugin}; choose another with --name, or say what becomes of that data with --keep-state or --delete-state"
            )
        }
    }
}

fn stray_guard(StrayGuard { stray, nearest }: &StrayGuard) -> String {
    let nearest = nearest.as_ref().map(|nearest| format!("; the nearest is {}", quoted(nearest))).unwrap_or_default();
    format!("\n  `{}` names {}, which it does not offer{nearest}", stray.setting, quoted(&stray.key))
}

fn flag(choice: Choice) -> &'static str {
    match choice {
        Choice::Option => "--option",
        Choice::Folder => "--folder",
        Choice::Variable => "--env",
        Choice::SecretVariable => "--secret-env",
        Choice::SecretFile => "--secret-file",
        Choice::Declined => "--decline",
    }
}
