//! Choosing lines of a text that comes in pieces.

/// Both are counted from 1, and the column in characters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub struct Selection {
    start: Position,
    /// The first line that is not wanted.
    end: usize,
    room: usize,
    /// Of the next character.
    pub at: Position,
    pub text: String,
    /// Whether the room ran out before the lines did. The rest starts at `at`.
    pub is_cut: bool,
}

impl Selection {
    pub fn new(start: Position, lines: Option<usize>, room: usize) -> Self {
        let end = lines.map_or(usize::MAX, |lines| start.line.saturating_add(lines));
        Self { start, end, room, at: Position { line: 1, column: 1 }, text: String::new(), is_cut: false }
    }

    /// Takes what is wanted of the next piece, and returns whether a later one may be wanted too.
    pub fn add(&mut self, piece: &str) -> bool {
        for mut part in piece.split_inclusive('\n') {
            if self.at.line >= self.end {
                return false;
            }
            let ends_line = part.ends_with('\n');
            if self.at.line == self.start.line && self.at.column < self.start.column {
                let skipped =
                    part.char_indices().nth(self.start.column - self.at.column).map_or(part.len(), |(at, _)| at);
                self.at.column += part[..skipped].chars().count();
                part = &part[skipped..];
            }
            if self.at.line >= self.start.line && !self.take(part, ends_line) {
                return false;
            }
            if ends_line {
                self.at = Position { line: self.at.line + 1, column: 1 };
            }
        }
        self.at.line < self.end
    }

    /// Returns whether there was room. Only a line that fills all of it alone is cut within.
    fn take(&mut self, part: &str, ends_line: bool) -> bool {
        let fitting = &part[..part.floor_char_boundary(self.room - self.text.len())];
        self.text.push_str(fitting);
        self.is_cut = fitting.len() < part.len();
        if self.is_cut
            && self.at.line > self.start.line
            && let Some(last_end) = self.text.rfind('\n')
        {
            self.text.truncate(last_end + 1);
            self.at.column = 1;
        } else if self.is_cut || !ends_line {
            self.at.column += fitting.chars().count();
        }
        !self.is_cut
    }
}

/// The last `count` lines, or all if there are no more.
pub fn last(text: &str, count: usize) -> &str {
    let length: usize = text.split_inclusive('\n').rev().take(count).map(str::len).sum();
    &text[text.len() - length..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(text: &str, start: Position, lines: Option<usize>, room: usize, piece_length: usize) -> Selection {
        let mut selection = Selection::new(start, lines, room);
        let characters: Vec<_> = text.chars().collect();
        _ = characters.chunks(piece_length).all(|piece| selection.add(&String::from_iter(piece)));
        selection
    }

    #[test]
    fn lines_are_chosen_from_the_start_and_from_the_end() {
        assert_eq!(select("a\nb\r\nc\nd", Position { line: 2, column: 1 }, Some(2), 99, 3).text, "b\r\nc\n");
        assert_eq!(select("a\nb", Position { line: 1, column: 1 }, Some(0), 99, 3).text, "");
        assert_eq!([last("a\nb\nc\n", 2), last("a\nb", 1), last("a", 5), last("a", 0)], ["b\nc\n", "b", "a", ""]);
    }

    #[test]
    fn reading_on_from_each_cut_gives_the_whole_text() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let text: String =
                (0..random.usize(..60)).map(|_| random.choice(['a', 'b', 'é', '😀', '\n']).unwrap()).collect();
            let room = random.usize(4..20);
            let mut start = Position { line: 1, column: 1 };
            let mut read = String::new();
            loop {
                let selection = select(&text, start, None, room, random.usize(1..9));
                assert!(selection.text.len() <= room);
                read += &selection.text;
                if !selection.is_cut {
                    break;
                }
                assert!(!selection.text.is_empty(), "{text:?}");
                start = selection.at;
            }
            assert_eq!(read, text);
        }
    }
}
