//! White space in Markdown that is put together from pieces.

/// Stands for an indent or a space in code, which tidying must leave alone.
pub const HARD_SPACE: &str = "\0";
/// Likewise for the start of a line of code, which keeps an empty one.
pub const HARD_LINE: &str = "\x01";

/// Adds a text as a browser shows it, with one space for each run of white space. So it holds neither stand-in.
pub fn push_collapsed(output: &mut String, text: &str) {
    let mut follows_space = false;
    for character in text.chars() {
        let is_space = character.is_whitespace() || matches!(character, '\0' | '\x01' | '\u{feff}');
        if !(is_space && follows_space) {
            output.push(if is_space { ' ' } else { character });
        }
        follows_space = is_space;
    }
}

/// With single spaces, none at the ends of lines, and at most `most_breaks` line breaks in a row.
fn tidy_to(text: &str, most_breaks: usize) -> String {
    let mut tidy = String::with_capacity(text.len());
    let mut breaks = 0;
    let mut has_space = false;
    for character in text.chars() {
        match character {
            '\n' => breaks += 1,
            ' ' => has_space = true,
            _ => {
                if (has_space || breaks > 0) && !tidy.is_empty() {
                    tidy += [" ", "\n", "\n\n"][breaks.min(most_breaks)];
                }
                breaks = 0;
                has_space = false;
                tidy.push(character);
            }
        }
    }
    tidy
}

pub fn tidy(text: &str) -> String {
    tidy_to(text, 2)
}

pub fn one_line(text: &str) -> String {
    tidy_to(text, 0)
}

pub fn push_block(output: &mut String, text: &str) {
    output.extend(["\n\n", text, "\n\n"]);
}

/// Wraps the text but not the space around it, which Markdown wants outside its marks.
pub fn push_wrapped(output: &mut String, text: &str, wrap: impl FnOnce(&str) -> String) {
    let inner = one_line(text);
    if inner.is_empty() {
        return output.push_str(text);
    }
    let edge = |character| match character {
        Some('\n') => "\n\n",
        Some(' ') => " ",
        _ => "",
    };
    output.extend([edge(text.chars().next()), &wrap(&inner), edge(text.chars().next_back())]);
}

/// A run of backticks that is longer than any in `code`.
pub fn fence(code: &str, least: usize) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
