//! What a command line comes to, where its program only fetches and starts another.

use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use toolbay_core::kind::{Program, ServerSource};
use toolbay_core::text::quoted;

/// Options that change nothing about what runs.
const HARMLESS: [&str; 12] = [
    "-y",
    "--yes",
    "-q",
    "--quiet",
    "-s",
    "--silent",
    "--bun",
    "--prefer-online",
    "--refresh",
    "--no-cache",
    "--isolated",
    "--",
];

/// In lower case, with no folder and none of Windows's extensions.
pub fn program_name(command: &str) -> String {
    let name = command.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    [".exe", ".cmd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name).into()
}

pub fn source(mut words: Vec<String>, env: BTreeMap<String, String>) -> Result<ServerSource> {
    // Some clients split a command that is a whole line.
    if words.len() == 1 && !std::path::Path::new(&words[0]).exists() && !words[0].contains(['"', '\'']) {
        words = words[0].split_whitespace().map(String::from).collect();
    }
    let program = program_name(words.first().context("its command is empty")?);
    let rest: Vec<_> = words[1..].iter().map(String::as_str).collect();
    let source = match (&*program, &rest[..]) {
        ("cmd", ["/c" | "/C", ..]) => return source(words.split_off(2), env),
        ("docker" | "podman" | "nerdctl", _) => bail!("it runs a Docker image, which Toolbay does not"),
        ("npx" | "bunx" | "pnpx", rest)
        | ("npm", ["exec", rest @ ..])
        | ("pnpm" | "yarn", ["dlx", rest @ ..])
        | ("bun", ["x", rest @ ..]) => package(Program::Npm, &["-p", "--package"], rest)?,
        ("uvx", rest) | ("uv", ["tool", "run", rest @ ..]) | ("pipx", ["run", rest @ ..]) => {
            package(Program::Pypi, &["--from", "--spec"], rest)?
        }
        _ => ServerSource {
            program: Program::Command(words[0].clone()),
            args: words[1..].into(),
            ..ServerSource::default()
        },
    };
    if toolbay_upstream::is_bridge(&source.program) {
        bridged(&source.args)
    } else {
        Ok(ServerSource { env, ..source })
    }
}

/// With an option of `naming`, that names the package, and the first other word one of its programs.
fn package(kind: fn(String) -> Program, naming: &[&str], words: &[&str]) -> Result<ServerSource> {
    let mut source = ServerSource::default();
    let mut named = None;
    let mut words = words.iter().copied();
    let first = loop {
        let word = words.next().context("it names no package")?;
        if !word.starts_with('-') {
            break word;
        }
        let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        let mut value = || attached.or_else(|| words.next()).map(String::from).context("its last option has no value");
        match option {
            _ if HARMLESS.contains(&option) => {}
            _ if naming.contains(&option) && named.is_none() => named = Some(value()?),
            "--with" | "-w" => source.with.push(value()?),
            // Toolbay finds a Python that the package can run on.
            "--python" => _ = value()?,
            _ => bail!("its launcher has the option {}, for which Toolbay has nothing", quoted(option)),
        }
    };
    source.args = words.map(String::from).collect();
    source.bin = named.is_some().then(|| first.into());
    source.program = kind(named.unwrap_or(first.into()));
    Ok(source)
}

/// The remote server behind a program that only passes messages on to it.
fn bridged(args: &[String]) -> Result<ServerSource> {
    let mut source = ServerSource::default();
    let mut words = args.iter();
    while let Some(word) = words.next() {
        match word.as_str() {
            "--header" => {
                let (name, value) =
                    words.next().and_then(|header| header.split_once(':')).context("a --header of its has no value")?;
                ensure!(
                    !value.contains("${"),
                    "its header {} takes a variable that its entry does not set",
                    quoted(name)
                );
                source.headers.insert(name.trim().into(), value.trim().into());
            }
            "--transport" => _ = words.next(),
            "--allow-http" | "--debug" | "--silent" => {}
            option if option.starts_with('-') => {
                bail!("its bridge has the option {}, for which Toolbay has nothing", quoted(option))
            }
            url if source.program == Program::default() => source.program = Program::Url(url.into()),
            _ => {}
        }
    }
    ensure!(source.program != Program::default(), "its bridge names no URL");
    Ok(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launchers_options_are_told_from_its_servers() {
        for (line, expected) in [
            ("npx -y @a/b@1 -y c", r#"npm:@a/b@1 None [] ["-y", "c"]"#),
            ("cmd /c C:\\node\\NPX.cmd --package=a b c", r#"npm:a Some("b") [] ["c"]"#),
            ("pnpm dlx a", "npm:a None [] []"),
            (
                "/opt/uvx --python 3.12 --with b<2 --from a[x] c --from d",
                r#"pypi:a[x] Some("c") ["b<2"] ["--from", "d"]"#,
            ),
            ("uv tool run a@1", "pypi:a@1 None [] []"),
            ("uv run a", r#"command:uv None [] ["run", "a"]"#),
            ("npx --registry https://r.test a", "the option \"--registry\""),
            ("uvx -p 3.12 a", "the option \"-p\""),
            ("npx -y", "names no package"),
            ("cmd /c", "its command is empty"),
        ] {
            let found = match source(line.split(' ').map(String::from).collect(), BTreeMap::new()) {
                Ok(ServerSource { program, bin, with, args, .. }) => format!("{program} {bin:?} {with:?} {args:?}"),
                Err(error) => error.to_string(),
            };
            assert!(found.contains(expected), "{line}: {found}");
        }
    }
}
