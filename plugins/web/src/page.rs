//! From a page's bytes to the tree that a browser would show.

use crate::download::encoding_in;
use crate::readable::{attribute, elements_named};
use crate::streamed;
use encoding_rs::{Encoding, UTF_8};
use scraper::Html;

/// As in a browser, a byte order mark counts first, then the header, then the page's own `<meta>`.
pub fn parse(bytes: &[u8], in_header: Option<&'static Encoding>) -> Html {
    let parse_as = |encoding: &'static Encoding| Html::parse_document(&encoding.decode(bytes).0);
    let mut page = parse_as(in_header.unwrap_or(UTF_8));
    if in_header.is_none()
        && let Some(own) = own_encoding(&page).filter(|own| *own != UTF_8)
    {
        drop(page);
        page = parse_as(own);
    }
    streamed::assemble(&mut page.tree);
    page
}

fn own_encoding(page: &Html) -> Option<&'static Encoding> {
    let named = elements_named(page.tree.root(), "meta").find_map(|meta| match attribute(meta, "charset") {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes()),
        None if attribute(meta, "http-equiv")?.eq_ignore_ascii_case("content-type") => {
            encoding_in(attribute(meta, "content")?)
        }
        None => None,
    });
    // A page whose `<meta>` could be read is not in UTF-16, whatever it says.
    named.map(Encoding::output_encoding)
}
