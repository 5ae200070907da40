//! Talking to the operator. What plugins wrote is shown, never obeyed.

use anyhow::{Context, Result, ensure};
use std::io::{self, IsTerminal, Write};
use toolbay_core::text::visible;

fn safe(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

pub fn print_raw(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    Ok(out.write_all(text.as_bytes()).and_then(|()| out.flush())?)
}

/// Line breaks in `text` are kept, so a plugin's words in it must have been through `visible`.
pub fn print(text: &str) -> Result<()> {
    print_raw(&(safe(text) + "\n"))
}

/// Prints what a plugin returned: unchanged for a program, and made safe for a terminal.
pub fn print_result(text: &str) -> Result<()> {
    if io::stdout().is_terminal() { print(&text.replace('\t', "    ")) } else { print_raw(&format!("{text}\n")) }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print_raw(&format!("{}\n", toolbay_core::text::visible_json(&serde_json::to_string_pretty(value)?)))
}

/// Prints as `print` does, but on standard error.
pub fn remark(text: &str) {
    _ = writeln!(io::stderr(), "{}", safe(text));
}

/// Returns the line that the operator types, or `None` once the input has ended.
pub fn ask(question: &str) -> Result<Option<String>> {
    print_raw(&format!("{} ", safe(question)))?;
    let answer = io::stdin().lines().next().transpose()?;
    if !io::stdin().is_terminal() {
        print("")?;
    }
    Ok(answer.map(|answer| answer.trim().into()))
}

/// Asks as `ask` does, but on standard error, for a command whose output is a result.
pub fn ask_aside(question: &str) -> Result<Option<String>> {
    write!(io::stderr(), "{} ", safe(question))?;
    let answer = io::stdin().lines().next().transpose()?;
    if answer.is_none() {
        remark("");
    }
    Ok(answer.map(|answer| answer.trim().into()))
}

pub fn is_yes(answer: &str) -> bool {
    matches!(answer.to_lowercase().as_str(), "y" | "yes")
}

/// Anything but a yes is a no.
pub fn confirm(question: &str) -> Result<Option<bool>> {
    let answer = ask(&format!("{question} [y/N]"))?;
    Ok(answer.as_deref().map(is_yes))
}

/// Asks as `ask` does, and keeps the terminal from showing what is typed.
pub fn ask_secret(question: &str) -> Result<Option<String>> {
    if !io::stdin().is_terminal() {
        return ask(question);
    }
    Ok(Some(rpassword::prompt_password(format!("{} ", safe(question)))?.trim().into()))
}

pub fn mount(text: &str) -> Result<(String, String)> {
    pair(text).context("give the path that the plugin sees, and then your folder, as in /files=~/project")
}

/// Parses the value of a flag such as `--option KEY=VALUE`.
pub fn pair(text: &str) -> Result<(String, String)> {
    let (key, value) = text.split_once('=').unwrap_or_default();
    ensure!(!key.is_empty(), "expected KEY=VALUE");
    Ok((key.into(), value.into()))
}
