//! Cutting a long text into pages.

/// Where to end a page, best first: after a paragraph, a line or a word.
const BREAKS: [&str; 3] = ["\n\n", "\n", " "];

/// One or more parts of at most `length` characters, which together are the text.
pub fn of(text: &str, length: usize) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let Some((most, _)) = text.char_indices().nth(length) else { return rest.take() };
        let after = |separator: &&str| {
            text[..most].rfind(separator).filter(|at| *at >= most / 2).map(|at| at + separator.len())
        };
        let (part, later) = text.split_at(BREAKS.iter().find_map(after).unwrap_or(most));
        rest = Some(later);
        Some(part)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn pages_end_at_the_best_break_and_lose_nothing() {
        let parts = |text, length| super::of(text, length).collect::<Vec<_>>();
        assert_eq!(parts("one two\n\nab cd efgh ijkl mn", 12), ["one two\n\n", "ab cd efgh ", "ijkl mn"]);
        assert_eq!(parts("abc😀d", 4), ["abc😀", "d"]);
        assert_eq!(parts("", 4), [""]);
    }
}
