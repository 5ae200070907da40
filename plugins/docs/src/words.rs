//! What counts as a word, and as the same word. All text here is in lower case.

/// Scripts without spaces, from the CJK radicals on, have a word for each character.
fn joins(character: char) -> bool {
    character.is_alphanumeric() && !('\u{2e80}'..'\u{ac00}').contains(&character)
}

/// The word that starts at this byte, if one does.
fn starting_at(text: &str, at: usize) -> Option<&str> {
    let (before, rest) = text.split_at(at);
    let first = rest.chars().next().filter(|first| first.is_alphanumeric())?;
    match (joins(first), before.ends_with(joins)) {
        (false, _) => Some(&rest[..first.len_utf8()]),
        (true, false) => rest.split(|character| !joins(character)).next(),
        (true, true) => None,
    }
}

pub fn all(text: &str) -> impl Iterator<Item = &str> {
    text.char_indices().filter_map(|(at, _)| starting_at(text, at))
}

/// Enough of English endings that `limits`, `limited` and `limiting` all find `limit`.
pub fn stem(word: &str) -> &str {
    let stem = ["ing", "ed", "es", "s", "e"]
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3));
    stem.unwrap_or(word)
}

/// Where the words are that are `term`, or have it as their stem.
pub fn find(text: &str, term: &str) -> impl Iterator<Item = usize> {
    let places = text.match_indices(term).map(|(at, _)| at);
    places.filter(move |&at| starting_at(text, at).is_some_and(|word| word == term || stem(word) == term))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_found() {
        assert_eq!(find("limits unlimited limitless (limit)", "limit").collect::<Vec<_>>(), [0, 28]);
        assert_eq!(all("用wasm的 a-b").collect::<Vec<_>>(), ["用", "wasm", "的", "a", "b"]);
    }
}
