//! Read, write, edit and search files in granted folders.
//!
//! The tools have the names and arguments of those of `@modelcontextprotocol/server-filesystem`, which
//! models and people's prompts know.

mod edits;
mod grep;
mod lines;
mod listing;
mod paths;
mod reading;
mod text;
mod walk;
mod writing;

use toolbay_sdk::{Manifest, export};

/// No result has much more text than this, which is more than a model can use at once.
const MOST_TEXT: usize = 1 << 20;

fn manifest(manifest: Manifest) -> Manifest {
    manifest
        .instructions("`list_allowed_directories` gives the folders that these tools can reach.")
        .write(paths::USUAL_MOUNT, "The files to work on. To allow only reading, grant it with --read /files=DIR.")
}

export!(
    reading::read_text_file,
    reading::read_file,
    reading::read_media_file,
    reading::read_multiple_files,
    writing::write_file,
    writing::edit_file,
    writing::create_directory,
    writing::move_file,
    listing::list_directory,
    listing::list_directory_with_sizes,
    listing::directory_tree,
    listing::search_files,
    listing::get_file_info,
    listing::list_allowed_directories,
    grep::grep;
    manifest = manifest
);
