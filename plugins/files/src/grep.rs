//! Finding lines by what they hold.

use crate::MOST_TEXT;
use crate::paths::Place;
use crate::text::{Pieces, is_binary};
use crate::walk::{Globs, Walk};
use folders::{File, Kind, join};
use regex::{Regex, RegexBuilder};
use std::fmt::Write;
use std::ops::ControlFlow;
use toolbay_sdk::{Content, Error, Result, tool};

const USUAL_MATCHES: usize = 200;
/// Of a longer line, only so many bytes around the match are shown.
const SHOWN_BYTES: usize = 400;
/// A line that is longer still is searched in parts of this size.
const LONGEST_LINE: usize = 16 << 20;

struct Search {
    pattern: Regex,
    context: usize,
    matches_left: usize,
    found: String,
}

/// How far the search of one file has come.
struct Progress<'a> {
    path: &'a dyn Fn() -> String,
    /// The number of the first line of the text that is being searched.
    line: usize,
    /// So many of its first bytes are from earlier text, and are there only as context.
    searched: usize,
    last_shown: usize,
    /// Lines up to this number follow a match closely enough to be shown.
    context_until: usize,
}

fn line_count(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count()
}

impl Search {
    fn file(&mut self, file: File, path: &dyn Fn() -> String) -> folders::Result<ControlFlow<()>> {
        let size = file.status()?.size;
        self.pieces(Pieces::new(file, size), path)
    }

    fn pieces(
        &mut self,
        mut pieces: impl Iterator<Item = folders::Result<String>>,
        path: &dyn Fn() -> String,
    ) -> folders::Result<ControlFlow<()>> {
        let mut progress = Progress { path, line: 1, searched: 0, last_shown: 0, context_until: 0 };
        let Some(mut text) = pieces.next().transpose()?.filter(|first| !is_binary(first)) else {
            return Ok(ControlFlow::Continue(()));
        };
        let mut looked_at = 0;
        for piece in pieces {
            let last_line_end = text[looked_at..].rfind('\n').map(|at| looked_at + at + 1);
            if let Some(end) = last_line_end.or((text.len() > LONGEST_LINE).then_some(text.len())) {
                if self.lines(&text[..end], &mut progress).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
                let kept =
                    if last_line_end.is_some() { crate::lines::last(&text[..end], self.context).len() } else { 0 };
                progress.line += line_count(&text[..end - kept]);
                progress.searched = kept;
                text.drain(..end - kept);
            }
            looked_at = text.len();
            text += &piece?;
        }
        Ok(self.lines(&text, &mut progress))
    }

    /// Searches whole lines.
    fn lines(&mut self, text: &str, progress: &mut Progress) -> ControlFlow<()> {
        let mut start = progress.searched;
        let mut number = progress.line + line_count(&text[..start]);
        while start < text.len() {
            // Unless the next line is to be shown anyway, the pattern itself is the quickest way to a line that may match.
            if number > progress.context_until {
                let Some(candidate) = self.pattern.find_at(text, start) else { break };
                let skipped = text[start..candidate.start()].rfind('\n').map_or(0, |at| at + 1);
                number += line_count(&text[start..start + skipped]);
                start += skipped;
            }
            let Some(whole) = text[start..].split_inclusive('\n').next() else { break };
            let line = whole.trim_end_matches(['\r', '\n']);
            if let Some(found) = self.pattern.find(line) {
                if self.matches_left == 0 || self.found.len() > MOST_TEXT {
                    return ControlFlow::Break(());
                }
                self.matches_left -= 1;
                let before = crate::lines::last(
                    &text[..start],
                    self.context.min((number - 1).saturating_sub(progress.last_shown)),
                );
                for (line, number) in before.lines().zip(number - line_count(before)..) {
                    self.show(progress, number, line, None);
                }
                self.show(progress, number, line, Some(found.start()));
                progress.context_until = number + self.context;
            } else if number <= progress.context_until {
                self.show(progress, number, line, None);
            }
            start += whole.len();
            number += 1;
        }
        ControlFlow::Continue(())
    }

    /// Writes a line as `grep` does, with `:` for a match and `-` for context.
    fn show(&mut self, progress: &mut Progress, number: usize, line: &str, match_at: Option<usize>) {
        let start = if line.len() > SHOWN_BYTES { match_at.unwrap_or(0).saturating_sub(SHOWN_BYTES / 4) } else { 0 };
        let start = line.floor_char_boundary(start);
        let end = line.floor_char_boundary(start + SHOWN_BYTES);
        let before = if start > 0 { "…" } else { "" };
        let after = if end < line.len() { "…" } else { "" };
        let mark = if match_at.is_some() { ':' } else { '-' };
        _ = writeln!(self.found, "{}{mark}{number}{mark}{before}{}{after}", (progress.path)(), &line[start..end]);
        progress.last_shown = number;
    }
}

fn compile(pattern: &str, is_literal: bool, ignores_case: bool) -> Result<Regex> {
    let pattern = if is_literal { regex::escape(pattern) } else { pattern.into() };
    let compiled = RegexBuilder::new(&pattern).case_insensitive(ignores_case).multi_line(true).crlf(true).build();
    compiled.map_err(|why| Error::invalid(format!("{why}\nTo search for this very text, set `literal`.")))
}

/// Finds the lines that match a regular expression, in one text file or in all below a folder, and gives each as
/// PATH:LINE:TEXT. It leaves out what `.gitignore` names.
#[tool(title = "Search within files", read_only, open_world = false)]
#[expect(clippy::too_many_arguments, reason = "they are the tool's")]
pub fn grep(
    /// It has no look-around and no backreferences.
    pattern: &str,
    /// A file or a folder; the first granted folder unless given.
    path: Option<String>,
    /// Search only the files whose name or path matches, such as `*.rs`.
    glob: Option<String>,
    /// Take the pattern as plain text.
    #[serde(default)]
    literal: bool,
    #[serde(default, rename = "ignoreCase")] ignore_case: bool,
    /// How many lines to give before and after each match.
    #[schemars(range(max = 100))]
    context: Option<usize>,
    /// How many matches to give; 200 unless given.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    /// Also search what `.gitignore` names.
    #[serde(default, rename = "includeIgnored")]
    include_ignored: bool,
) -> Result<Vec<Content>> {
    let place = Place::of(path.as_deref().unwrap_or_default())?;
    let mut search = Search {
        pattern: compile(pattern, literal, ignore_case)?,
        context: context.unwrap_or(0),
        matches_left: limit.unwrap_or(USUAL_MATCHES),
        found: String::new(),
    };
    let wanted = glob.map(|glob| Globs::new([glob.as_str()])).transpose()?;
    let mut walk = Walk::new(&place, &[], include_ignored)?;
    let start = place.shown();
    let mut unread = Vec::new();
    let searched = if place.status()?.kind == Kind::Directory {
        walk.run(&mut |met| {
            if met.entry.kind != Kind::RegularFile
                || wanted.as_ref().is_some_and(|glob| !glob.match_path_or_name(met.path))
            {
                return ControlFlow::Continue(());
            }
            let path = || join(&start, met.path);
            met.folder.open(&met.entry.name).and_then(|file| search.file(file, &path)).unwrap_or_else(|why| {
                unread.push(format!("{}: {why}", path()));
                ControlFlow::Continue(())
            })
        })?
    } else {
        search.file(place.open()?.0, &|| start.clone()).map_err(|why| place.error(why))?
    };
    walk.unread.extend(unread);
    search.found.pop();
    let text = if search.found.is_empty() { "No matches found".into() } else { search.found };
    let cut = searched.is_break().then(|| "[There are more matches. Narrow the search, or raise `limit`.]".into());
    Ok([text].into_iter().chain(cut).chain(walk.note()).map(Content::text).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(pattern: &str, text: &str, context: usize, piece_length: usize) -> String {
        let pattern = compile(pattern, false, false).unwrap();
        let mut search = Search { pattern, context, matches_left: usize::MAX, found: String::new() };
        let characters: Vec<_> = text.chars().collect();
        let pieces = characters.chunks(piece_length).map(|piece| Ok(String::from_iter(piece)));
        assert!(search.pieces(pieces, &|| "f".into()).unwrap().is_continue());
        search.found
    }

    #[test]
    fn it_finds_what_a_look_at_each_line_would_however_the_text_is_cut() {
        let mut random = fastrand::Rng::with_seed(1);
        for pattern in ["a", "^b", "é$", "^$", r"a\s+b", "[^a]b", "x*"] {
            let compiled = Regex::new(pattern).unwrap();
            for _ in 0..200 {
                let pieces = ["a", "b", "é", " ", "\n", "\n", "\r\n"];
                let text: String = (0..random.usize(..40)).map(|_| random.choice(pieces).unwrap()).collect();
                let context = random.usize(..3);
                let lines: Vec<_> = text.lines().collect();
                let mut expected = String::new();
                for (at, line) in lines.iter().enumerate() {
                    let near = &lines[at.saturating_sub(context)..lines.len().min(at + context + 1)];
                    let mark = if compiled.is_match(line) { ':' } else { '-' };
                    if near.iter().any(|line| compiled.is_match(line)) {
                        expected += &format!("f{mark}{}{mark}{line}\n", at + 1);
                    }
                }
                assert_eq!(search(pattern, &text, context, random.usize(1..30)), expected, "{pattern} in {text:?}");
            }
        }
    }

    #[test]
    fn a_long_line_is_shown_around_its_match() {
        let found = search("needle", &format!("{0}needle{0}", "é".repeat(5000)), 0, 999);
        assert!(found.starts_with("f:1:…é") && found.contains("needle") && found.len() < 2 * SHOWN_BYTES);
    }
}
