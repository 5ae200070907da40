//! Other people's text, made safe to show.

use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

static HIDDEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\p{Other}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]").expect("a valid class"));

/// Spells out every character that a terminal would obey or a reader would not see, line breaks too.
pub fn visible(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    HIDDEN.replace_all(text, |found: &Captures| found[0].escape_default().to_string())
}

/// The same value, with those characters in its strings written as JSON's escapes.
pub fn visible_json(json: &str) -> Cow<'_, str> {
    HIDDEN.replace_all(json, |found: &Captures| match &found[0] {
        "\n" => "\n".to_owned(),
        hidden => hidden.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
    })
}

/// The first `limit` characters, with an ellipsis if there were more.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// A name from outside, fit for one line of a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", visible(&shortened(text, 200)))
}

/// `1 tool`, `2 tools`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name that was most likely meant by one that is not known.
pub fn nearest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let unknown = unknown.to_lowercase();
    let distance = |name: &str| 1.0 - strsim::jaro_winkler(&unknown, &name.to_lowercase());
    known.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

/// A file's text, in UTF-8 or in whatever its byte order mark says.
pub fn decoded(bytes: &[u8]) -> anyhow::Result<Cow<'_, str>> {
    let (text, _, has_faults) = encoding_rs::UTF_8.decode(bytes);
    let line = || text.split('\n').position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0) + 1;
    anyhow::ensure!(!has_faults, "line {} is not UTF-8 text", line());
    Ok(text)
}

/// With or without padding and line breaks.
pub fn from_base64(text: &str) -> Option<Vec<u8>> {
    use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};
    const LENIENT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT).decode(text.replace(['\r', '\n'], "")).ok()
}

/// Gives an edited file back its Windows line ends, which `toml_edit` drops, if the original had no others.
pub fn with_line_ends_of(original: &str, edited: String) -> String {
    let windows_ends = original.matches("\r\n").count();
    if windows_ends > 0 && windows_ends == original.matches('\n').count() {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    }
}

/// Whether a host's name can stand, unquoted, in a command that the operator is told to run.
pub fn is_plain_host(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// Whether a shell would take this for the name of a variable.
pub fn is_shell_variable(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && name.starts_with(|first: char| !first.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_overrides_and_tag_characters_are_spelled_out() {
        let shown = super::visible("é\u{1b}[2J\n\u{202e}\u{e0041}\u{200b}\u{fe0f}");
        assert_eq!(shown, r"é\u{1b}[2J\n\u{202e}\u{e0041}\u{200b}\u{fe0f}");
    }
}
