//! Replacing passages of a text. Whatever is not replaced stays byte for byte as it was.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    /// The text to replace. It must occur once, unless `replaceAll` is set.
    old_text: String,
    new_text: String,
    /// Replace it wherever it occurs.
    #[serde(default)]
    replace_all: bool,
}

#[derive(Debug, PartialEq)]
pub enum Unmatched {
    Empty,
    Absent,
    Ambiguous(usize),
}

impl fmt::Display for Unmatched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("is empty"),
            Self::Absent => f.write_str("is not in the file"),
            Self::Ambiguous(count) => write!(f, "occurs {count} times; give more of its context, or set replaceAll"),
        }
    }
}

/// A file's text, with what it takes to save that as the file was saved.
pub struct Document {
    pub text: String,
    encoding: &'static Encoding,
    byte_order_mark: Vec<u8>,
}

impl Document {
    /// `None` if saving the text again would change bytes that no edit has touched.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let (mark, rest) = bytes.split_at(mark_length);
        let text = encoding.decode_without_bom_handling_and_without_replacement(rest)?;
        Some(Self { text: text.into_owned(), encoding, byte_order_mark: mark.into() })
    }

    pub fn bytes_of(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.byte_order_mark.clone();
        if self.encoding == UTF_16LE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            bytes.extend(text.as_bytes());
        }
        bytes
    }
}

pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n")
}

impl Edit {
    /// A model writes `\n` whatever the file has, so the passages are found in a copy that has only those.
    pub fn apply(&self, text: &str) -> Result<String, Unmatched> {
        let replacements = self.find(&with_plain_line_ends(text))?;
        let dropped: Vec<_> = text.match_indices("\r\n").enumerate().map(|(before, (at, _))| at - before).collect();
        let in_text = |at: usize| at + dropped.partition_point(|line_end| *line_end < at);
        let mut edited = String::with_capacity(text.len());
        let mut copied = 0;
        for (range, new) in replacements {
            let start = in_text(range.start);
            edited += &text[copied..start];
            let has_returns = new.contains('\n') && ends_with_return(text, start);
            edited += &if has_returns { new.replace('\n', "\r\n") } else { new };
            copied = in_text(range.end);
        }
        Ok(edited + &text[copied..])
    }

    fn find(&self, text: &str) -> Result<Vec<(Range<usize>, String)>, Unmatched> {
        let old = with_plain_line_ends(&self.old_text);
        let new = with_plain_line_ends(&self.new_text);
        if old.is_empty() && !text.is_empty() {
            return Err(Unmatched::Empty);
        }
        let mut found: Vec<_> = text.match_indices(&old).map(|(at, _)| (at..at + old.len(), new.clone())).collect();
        if found.is_empty() {
            found = find_with_other_indentation(text, &old, &new);
        }
        match found.len() {
            0 => Err(Unmatched::Absent),
            count @ 2.. if !self.replace_all => Err(Unmatched::Ambiguous(count)),
            _ => Ok(found),
        }
    }
}

/// Whether the line at this byte ends with `\r\n`. A last line with no end goes by the one before it.
fn ends_with_return(text: &str, at: usize) -> bool {
    let line_end = text[at..].find('\n').map(|found| at + found).or_else(|| text.rfind('\n'));
    line_end.is_some_and(|end| text[..end].ends_with('\r'))
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Finds whole lines that differ from `old` only in the space around each. `new` gets their indentation.
fn find_with_other_indentation(text: &str, old: &str, new: &str) -> Vec<(Range<usize>, String)> {
    let wanted: Vec<_> = old.lines().collect();
    if old.trim().is_empty() {
        return Vec::new();
    }
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut found: Vec<(Range<usize>, String)> = Vec::new();
    let mut next_start = 0;
    for window in lines.windows(wanted.len()) {
        let start = next_start;
        next_start += window[0].len();
        let overlaps = found.last().is_some_and(|(earlier, _)| earlier.end > start);
        if overlaps || window.iter().zip(&wanted).any(|(line, wanted)| line.trim() != wanted.trim()) {
            continue;
        }
        let mut end = start + window.iter().map(|line| line.len()).sum::<usize>();
        if !old.ends_with('\n') && text[..end].ends_with('\n') {
            end -= 1;
        }
        found.extend(indented(new, &wanted, window).map(|new| (start..end, new)));
    }
    found
}

/// `new`, with each depth of the lines that were `given` replaced by the depth of the `real` ones. It is `None`
/// where that would be a guess, since indentation can decide what a program does.
fn indented(new: &str, given: &[&str], real: &[&str]) -> Option<String> {
    let mut depths = BTreeMap::new();
    for (given, real) in given.iter().zip(real).filter(|(given, _)| !given.trim().is_empty()) {
        if *depths.entry(indentation(given)).or_insert(indentation(real)) != indentation(real) {
            return None;
        }
    }
    let indent = |line: &str| {
        if line.trim().is_empty() {
            return Some(line.to_owned());
        }
        depths.iter().rev().find_map(|(given, real)| Some([*real, line.strip_prefix(given)?].concat()))
    };
    new.split_inclusive('\n').map(indent).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(text: &str, old: &str, new: &str) -> Result<String, Unmatched> {
        Edit { old_text: old.into(), new_text: new.into(), replace_all: false }.apply(text)
    }

    #[test]
    fn an_edit_changes_one_place_and_keeps_each_line_end() {
        assert_eq!(edit("a\r\nb\r\nc\nd", "a\nb", "x\ny\nz").unwrap(), "x\r\ny\r\nz\r\nc\nd");
        assert_eq!(edit("a\r\nb", "b", "$0\nc").unwrap(), "a\r\n$0\r\nc");
        assert_eq!(edit("", "", "first").unwrap(), "first");
        assert_eq!(edit("a a", "a", "b"), Err(Unmatched::Ambiguous(2)));
        assert_eq!(edit("a", "b", "c"), Err(Unmatched::Absent));
        assert_eq!(edit("a", "", "c"), Err(Unmatched::Empty));
    }

    #[test]
    fn lines_with_other_indentation_are_found_and_keep_theirs() {
        let text = "def f():\n\tif a:  \n\t    b\n\tc\n";
        assert_eq!(
            edit(text, "if a:\n    b", "if x:\n    y\n\nz").unwrap(),
            "def f():\n\tif x:\n\t    y\n\n\tz\n\tc\n"
        );
        assert_eq!(edit(text, "  c\n", "").unwrap(), "def f():\n\tif a:  \n\t    b\n");
    }

    #[test]
    fn no_line_moves_to_a_depth_that_is_a_guess() {
        let text = "class A:\n    def f():\n        x = 1\n    def g():\n";
        assert_eq!(edit(text, "    x = 1\ndef g():", "    x = 2\ndef g():").unwrap(), text.replace('1', "2"));
        assert_eq!(edit(text, "x = 1\ndef g():", "x = 2\ndef g():"), Err(Unmatched::Absent));
        assert_eq!(edit(text, "\t\tx = 1", "\t\tx = 1\n\ty = 2"), Err(Unmatched::Absent));
    }

    #[test]
    fn line_ends_make_no_difference_to_an_edit() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut some_text = |most| -> String {
            (0..random.usize(..most)).map(|_| random.choice(['a', 'é', ' ', '\n']).unwrap()).collect()
        };
        for _ in 0..20_000 {
            let text = some_text(16) + "\n";
            let edit = Edit { old_text: some_text(5), new_text: some_text(5), replace_all: true };
            let with_returns = |text: String| text.replace('\n', "\r\n");
            assert_eq!(edit.apply(&with_returns(text.clone())), edit.apply(&text).map(with_returns), "{text:?}");
        }
    }

    #[test]
    fn a_file_is_saved_as_it_came_or_not_at_all() {
        for bytes in [&b"a\xc3\xa9"[..], b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"] {
            let document = Document::of(bytes).unwrap();
            assert_eq!((&*document.text, &*document.bytes_of("aé")), ("aé", bytes));
        }
        assert!(Document::of(b"caf\xe9").is_none());
    }
}
