//! A document's title and sections.

use crate::library::is_markdown;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use yaml_rust2::scanner::TScalarStyle;

/// A line that happens to stand above `---` is a heading too, however long it is.
const LONGEST_HEADING: usize = 300;

#[derive(Debug, Serialize, Deserialize)]
pub struct Outline {
    pub title: String,
    /// The first has no heading, and may be empty.
    pub sections: Vec<Section>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Section {
    pub heading: Option<String>,
    /// In bytes of the document's text.
    pub body: Range<usize>,
}

impl Outline {
    /// The title is the front matter's `title`, or else the first heading, or else the file's name.
    pub fn of(id: &str, text: &str) -> Self {
        let mut sections = vec![Section { heading: None, body: 0..text.len() }];
        let mut declared = None;
        let markdown = if is_markdown(id) { text } else { "" };
        let front_matter = front_matter(markdown);
        if let Some((yaml, _)) = front_matter {
            declared = title_in(yaml);
        }
        let start = front_matter.map_or(0, |(_, end)| end);
        let mut heading = None::<String>;
        let options = Options::ENABLE_HEADING_ATTRIBUTES | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
        for (event, place) in Parser::new_ext(&markdown[start..], options).into_offset_iter() {
            match (event, &mut heading) {
                (Event::Start(Tag::Heading { .. }), _) => heading = Some(String::new()),
                (Event::Text(words) | Event::Code(words), Some(heading)) => heading.push_str(&words),
                (Event::SoftBreak | Event::HardBreak, Some(heading)) => heading.push(' '),
                (Event::End(TagEnd::Heading(_)), _) => {
                    let Some(words) = heading.take().and_then(|words| tidy(&words)) else { continue };
                    if let Some(last) = sections.last_mut() {
                        last.body.end = start + place.start;
                    }
                    sections.push(Section { heading: Some(words), body: start + place.end..text.len() });
                }
                _ => {}
            }
        }
        let first_heading = || sections.iter().find_map(|section| section.heading.clone());
        let file_name = || id.rsplit('/').next().unwrap_or(id).to_owned();
        Self { title: declared.or_else(first_heading).unwrap_or_else(file_name), sections }
    }
}

fn tidy(words: &str) -> Option<String> {
    Some(words.trim().chars().take(LONGEST_HEADING).collect()).filter(|words: &String| !words.is_empty())
}

/// The YAML at the start of a document, and where its closing line ends. The Markdown library would
/// also take any later text between two rules for it, and lose the headings there.
fn front_matter(text: &str) -> Option<(&str, usize)> {
    let mut lines = text.split_inclusive('\n');
    let start = lines.next().filter(|line| line.trim_end() == "---")?.len();
    let mut end = start;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return Some((&text[start..end], end + line.len()));
        }
        end += line.len();
    }
    None
}

/// It reads events and builds no tree, which aliases could make endless.
fn title_in(yaml: &str) -> Option<String> {
    use yaml_rust2::Event::{Alias, MappingEnd, MappingStart, Scalar, SequenceEnd, SequenceStart, StreamEnd};
    let mut parser = yaml_rust2::parser::Parser::new_from_str(yaml);
    let mut depth = 0;
    // Of the outermost mapping, where keys and values take turns.
    let mut nodes = 0;
    let mut follows_title = false;
    loop {
        let (event, _) = parser.next_token().ok()?;
        if depth == 1 && matches!(event, Scalar(..) | Alias(_) | MappingStart(..) | SequenceStart(..)) {
            if follows_title {
                return match event {
                    Scalar(value, TScalarStyle::Plain, ..) if matches!(&*value, "~" | "null") => None,
                    Scalar(value, ..) => tidy(&value),
                    _ => None,
                };
            }
            follows_title = nodes % 2 == 0 && matches!(&event, Scalar(key, ..) if key == "title");
            nodes += 1;
        }
        match event {
            MappingStart(..) | SequenceStart(..) => depth += 1,
            MappingEnd | SequenceEnd => depth -= 1,
            StreamEnd => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_come_from_front_matter_headings_or_names() {
        for (text, title) in [
            ("---\ntitle: \"Declared\"\n---\n# Heading\n", "Declared"),
            ("---\n# A comment\ntitle: It # and another\n---\n# Heading\n", "It"),
            ("---\n# A comment\nseo:\n  title: Inner\nof: title\n---\n# Heading\n", "Heading"),
            ("---\ntags: [a, b]\ntitle: >\n  Folded\n  lines\n---\n", "Folded lines"),
            ("---\ntitle:\n---\n# Heading\n", "Heading"),
            ("---\n: [not YAML\n---\n# Heading\n", "Heading"),
            ("```sh\n# comment\n```\n## Heading ##\n", "Heading"),
            ("````md\n```\n# Inner\n```\n````\nSetext *one*\n===\n", "Setext one"),
            ("    # code\n\n#tag\n", "a.md"),
        ] {
            assert_eq!(Outline::of("sub/a.md", text).title, title, "{text}");
        }
        assert_eq!(Outline::of("sub/a.txt", "# not Markdown\n").title, "a.txt");
    }

    #[test]
    fn the_sections_of_any_text_lie_in_order_within_it() {
        let pieces = ["# é", "\n", "\n\n", "---", "===", "```", "> ", "- ", "title: x", "+++", "<b>", "    ", "文"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..20)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let mut end = 0;
            for Section { body, .. } in Outline::of("a.md", &text).sections {
                assert!(body.start >= end && text.get(body.clone()).is_some(), "{text:?}");
                end = body.end;
            }
        }
    }
}
