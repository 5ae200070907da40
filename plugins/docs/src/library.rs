//! The documents in the granted folder. A document's id is its path there.

use std::fs;
use std::mem::replace;
use toolbay_sdk::{Error, Result};

pub const ROOT: &str = "/docs";
const LARGEST: u64 = 16 << 20;

fn has_extension(id: &str, extensions: &[&str]) -> bool {
    id.rsplit_once('.').is_some_and(|(_, own)| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

pub fn is_markdown(id: &str) -> bool {
    has_extension(id, &["md", "markdown", "mdx"])
}

/// Hidden files are not documents, which also rules out `..`.
fn is_document(id: &str) -> bool {
    (is_markdown(id) || has_extension(id, &["txt", "text", "rst"]))
        && id.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

/// Every id, in order. Links to folders are not followed, since they may loop.
pub fn ids() -> Result<Vec<String>> {
    let (mut ids, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        let entries = match fs::read_dir(format!("{ROOT}/{folder}")) {
            Err(error) if folder.is_empty() => {
                return Err(Error::new(format!("The documents cannot be read: {error}")));
            }
            entries => entries.into_iter().flatten().flatten(),
        };
        for entry in entries {
            let Ok(name) = entry.file_name().into_string() else { continue };
            let id = format!("{folder}{name}");
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                ids.extend(is_document(&id).then_some(id));
            } else if !name.starts_with('.') && name != "node_modules" {
                folders.push(id + "/");
            }
        }
    }
    ids.sort();
    Ok(ids)
}

pub fn read(id: &str) -> Result<String> {
    use std::io::Read;
    let unknown = || match fs::metadata(ROOT) {
        Ok(_) => Error::not_found(format!("There is no document {id:?}; `search` gives the ids.")),
        Err(error) => Error::new(format!("The documents cannot be read: {error}")),
    };
    let file = is_document(id).then(|| fs::File::open(format!("{ROOT}/{id}")).ok()).flatten().ok_or_else(unknown)?;
    let mut bytes = Vec::with_capacity(1 << 16);
    if file.take(LARGEST + 1).read_to_end(&mut bytes)? as u64 > LARGEST {
        return Err(Error::new(format!("{id} is larger than {} MiB.", LARGEST >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub struct Section<'a> {
    pub heading: Option<&'a str>,
    pub body: &'a str,
}

/// Splits Markdown at its headings. A `#` in a fenced block is no heading.
pub fn sections<'a>(id: &str, text: &'a str) -> impl Iterator<Item = Section<'a>> + use<'a> {
    let lines = if is_markdown(id) { text } else { "" }.split_inclusive('\n');
    let (mut at, mut fenced) = (0, false);
    let headings = lines.filter_map(move |line| {
        at += line.len();
        fenced ^= line.trim_start().starts_with("```") || line.starts_with("~~~");
        let marked = line.trim_start_matches('\u{feff}').strip_prefix('#')?.trim_start_matches('#');
        marked.strip_prefix(' ').filter(|_| !fenced).map(|title| (Some(title.trim()), at - line.len()..at))
    });
    let (mut heading, mut start) = (None, 0);
    headings.chain([(None, text.len()..text.len())]).map(move |(next, line)| Section {
        heading: replace(&mut heading, next),
        body: &text[replace(&mut start, line.end)..line.start],
    })
}

/// The front matter's `title`, or else the first heading, or else the file's name.
pub fn title(id: &str, text: &str) -> String {
    let front_matter =
        text.strip_prefix("---").and_then(|rest| rest.split_once("\n---")).map_or("", |(block, _)| block);
    let declared = front_matter
        .lines()
        .find_map(|line| line.strip_prefix("title:"))
        .map(|title| title.trim().trim_matches(['"', '\'']));
    let heading = || sections(id, text).find_map(|section| section.heading);
    declared.or_else(heading).or(id.rsplit('/').next()).unwrap_or(id).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_come_from_front_matter_headings_or_names() {
        assert_eq!(title("a.md", "---\ntitle: \"Declared\"\n---\n# Heading\n"), "Declared");
        assert_eq!(title("a.md", "```sh\n# comment\n```\r\n## Heading\r\n"), "Heading");
        assert_eq!(title("sub/a.txt", "# not Markdown\n"), "a.txt");
    }

    #[test]
    fn ids_cannot_leave_the_folder_or_name_hidden_files() {
        for id in ["../a.md", "/a.md", "a/../b.md", ".git/a.md", "key.pem"] {
            assert!(!is_document(id), "{id}");
        }
        assert!(is_document("Guides/First steps.MD"));
    }
}
