//! The few words of a passage that a search shows.

const LENGTH: usize = 240;
/// It starts at most this many words and bytes before the term.
const WORDS_BEFORE: usize = 12;
const BYTES_BEFORE: usize = 150;

/// The paragraph around this byte of a section's body, from a little before it.
pub fn around(body: &str, place: usize) -> String {
    let place = body.floor_char_boundary(place.max(body.len() - body.trim_start().len()));
    let near_start = body.floor_char_boundary(place.saturating_sub(BYTES_BEFORE));
    let near = &body[near_start..place];
    let before = near.rsplit_once("\n\n").map_or(near, |(_, within)| within);
    let after = &body[place..body.floor_char_boundary(place + 5 * LENGTH)];
    let after = after.split_once("\n\n").map_or(after, |(within, _)| within);

    let words_before = before.split_whitespace().count();
    let starts_within = near_start > 0 && before.len() == near.len();
    // The first of them may be only the end of a word.
    let skipped = words_before.saturating_sub(WORDS_BEFORE).max(usize::from(starts_within && words_before > 1));
    let mut snippet = String::from(if starts_within || skipped > 0 { "…" } else { "" });
    let mut room = LENGTH;
    for word in body[place - before.len()..place + after.len()].split_whitespace().skip(skipped) {
        if room < LENGTH {
            snippet.push(' ');
        }
        if let Some((cut, _)) = word.char_indices().nth(room) {
            return format!("{}…", (snippet + &word[..cut]).trim_end());
        }
        snippet.push_str(word);
        room = room.saturating_sub(word.chars().count() + 1);
    }
    snippet
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_snippet_of_a_long_paragraph_shows_the_term() {
        for (filler, shown) in [("héy ", "héy needle héy"), ("文", "文needle 文")] {
            let before = filler.repeat(2000);
            let snippet = around(&format!("{before}needle {before}"), before.len());
            assert!(snippet.starts_with('…') && snippet.contains(shown) && snippet.ends_with('…'), "{snippet}");
            assert!(snippet.chars().count() <= LENGTH + 2);
        }
    }

    #[test]
    fn a_short_paragraph_is_shown_whole_and_any_place_will_do() {
        let body = "\n\nFirst é.\n\nOne\ntwo  three.\n\nLast.";
        assert_eq!(around(body, body.find("three").unwrap()), "One two three.");
        assert_eq!(around(body, 0), "First é.");
        assert!((0..100).all(|place| around(body, place).len() <= body.len()));
    }
}
