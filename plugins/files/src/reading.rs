//! The tools that read files.

use crate::MOST_TEXT;
use crate::lines::{self, Position, Selection};
use crate::paths::Place;
use crate::text::{Pieces, is_binary};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use toolbay_sdk::{Content, Contents, Error, Result, tool};

/// In Base64, this fits in a result of the usual `result_size`.
const MEDIA_MIB: u64 = 5;
const START: Position = Position { line: 1, column: 1 };
const NOT_TEXT: &str = "it is not text; `read_media_file` gives its bytes";
const TOO_LONG: &str = "it has over 1 MiB of text, which is too much for one result; \
    read it in parts with `offset` and `head` of `read_text_file`, or search it with `grep`";
const NOT_UNICODE: &str = "[Each \u{fffd} may stand for bytes that are not UTF-8. `read_media_file` gives the bytes.]";

/// Some of a file's text, and what is to be said if that is less than was asked for.
struct Part {
    text: String,
    note: Option<String>,
    /// Whether the text has a stand-in for bytes that are not Unicode.
    is_garbled: bool,
}

impl Part {
    fn new(text: String, note: Option<String>, pieces: &Pieces) -> Self {
        Self { is_garbled: pieces.has_met_faults && text.contains(char::REPLACEMENT_CHARACTER), text, note }
    }
}

fn read_from(place: &Place, start: Position, lines: Option<usize>, room: usize) -> Result<Part> {
    let (file, status) = place.open()?;
    let mut selection = Selection::new(start, lines, room);
    let mut pieces = Pieces::new(file, status.size);
    for (number, piece) in pieces.by_ref().enumerate() {
        let piece = piece.map_err(|why| place.error(why))?;
        if number == 0 && is_binary(&piece) {
            return Err(place.error(NOT_TEXT));
        }
        if !selection.add(&piece) {
            break;
        }
    }
    let Position { line, column } = selection.at;
    let note = if !selection.is_cut {
        let is_past_end = selection.text.is_empty() && start != START && lines != Some(0);
        is_past_end.then(|| "[The file ends before that.]".into())
    } else if column == 1 {
        Some(format!("[The file goes on. Call read_text_file with offset {line} for more.]"))
    } else {
        Some(format!("[The file goes on. Call read_text_file with offset {line} and column {column} for more.]"))
    };
    Ok(Part::new(selection.text, note, &pieces))
}

fn read_last(place: &Place, count: usize) -> Result<Part> {
    let (file, status) = place.open()?;
    let (mut pieces, is_partial) = Pieces::last(file, status.size, MOST_TEXT as u64).map_err(|why| place.error(why))?;
    let end: String = pieces.by_ref().collect::<folders::Result<_>>().map_err(|why| place.error(why))?;
    if !is_partial && is_binary(&end) {
        return Err(place.error(NOT_TEXT));
    }
    let text = lines::last(&end, count);
    if !is_partial || text.len() < end.len() {
        return Ok(Part::new(text.into(), None, &pieces));
    }
    let whole_lines = text.split_once('\n').map(|(_, rest)| rest).filter(|rest| !rest.is_empty());
    let note = "[Those lines are too long for one result, so this is only their end. Use offset for earlier ones.]";
    Ok(Part::new(whole_lines.unwrap_or(text).into(), Some(note.into()), &pieces))
}

/// Reads a text file: all of it, its first or last lines, or a range of lines. Read one of over 1 MiB in parts, with `offset`.
#[tool(title = "Read a text file", read_only, open_world = false)]
pub fn read_text_file(
    path: &str,
    /// Read only so many lines, from the start or from `offset`.
    head: Option<usize>,
    /// Read only the last so many lines.
    tail: Option<usize>,
    /// The line to start at, counted from 1.
    #[schemars(range(min = 1))]
    offset: Option<usize>,
    /// The character of that line to start at, counted from 1.
    #[schemars(range(min = 1))]
    column: Option<usize>,
) -> Result<Vec<Content>> {
    let place = Place::of(path)?;
    let Part { text, note, is_garbled } = match tail {
        Some(_) if head.or(offset).or(column).is_some() => {
            return Err(Error::invalid("`tail` cannot be given with `head`, `offset` or `column`."));
        }
        Some(count) => read_last(&place, count)?,
        None => {
            read_from(&place, Position { line: offset.unwrap_or(1), column: column.unwrap_or(1) }, head, MOST_TEXT)?
        }
    };
    // A script would take the first part for the whole file, and might write that back.
    if note.is_some() && head.or(tail).or(offset).or(column).is_none() {
        return Err(place.error(TOO_LONG));
    }
    let garbled = is_garbled.then(|| NOT_UNICODE.into());
    Ok([text].into_iter().chain(note).chain(garbled).map(Content::text).collect())
}

/// An older name of `read_text_file`. Prefer that.
#[tool(title = "Read a text file (older name)", read_only, open_world = false)]
pub fn read_file(path: &str, head: Option<usize>, tail: Option<usize>) -> Result<Vec<Content>> {
    read_text_file(path, head, tail, None, None)
}

/// Reads several text files at once. One that cannot be read does not stop the others.
#[tool(title = "Read several files", read_only, open_world = false)]
pub fn read_multiple_files(#[schemars(length(min = 1, max = 1000))] paths: Vec<String>) -> String {
    let mut room = MOST_TEXT;
    let read = |path: &String| match Place::of(path).and_then(|place| read_from(&place, START, None, room)) {
        Ok(Part { text, note, .. }) => {
            room -= text.len();
            format!("{path}:\n{text}\n{}", note.unwrap_or_default())
        }
        Err(error) => format!("{path}: Error - {error}"),
    };
    paths.iter().map(read).collect::<Vec<_>>().join("\n---\n")
}

/// Reads a picture, a sound or any other file as bytes, of up to 5 MiB.
#[tool(title = "Read a media file", read_only, open_world = false)]
pub fn read_media_file(path: &str) -> Result<Content> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let place = Place::of(path)?;
    let (bytes, _) = place.read(MEDIA_MIB)?;
    let mime_type = mime_guess::from_path(&place.path).first_raw().unwrap_or("application/octet-stream");
    Ok(match mime_type.split_once('/') {
        Some(("image", _)) => Content::image(bytes, mime_type),
        Some(("audio", _)) => Content::audio(bytes, mime_type),
        _ => {
            let uri = format!("file://{}", utf8_percent_encode(&place.shown(), ESCAPED));
            Content::embedded(&uri, Contents::blob(bytes).mime_type(mime_type))
        }
    })
}
