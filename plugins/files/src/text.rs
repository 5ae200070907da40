//! A file's text, a piece at a time, so that a file of any size can be read.

use encoding_rs::{Decoder, Encoding, UTF_8};
use folders::{CHUNK, File};

pub struct Pieces {
    file: File,
    offset: u64,
    /// What is added to the file meanwhile is not read, or a busy log would have no end.
    end: u64,
    decoder: Decoder,
    /// Whether some of the bytes so far were not Unicode.
    pub has_met_faults: bool,
}

impl Pieces {
    pub fn new(file: File, size: u64) -> Self {
        Self { file, offset: 0, end: size, decoder: UTF_8.new_decoder(), has_met_faults: false }
    }

    /// The pieces of about the last `bytes` bytes. Also returns whether that is less than the whole file.
    pub fn last(file: File, size: u64, bytes: u64) -> folders::Result<(Self, bool)> {
        // A character of UTF-16 starts at an even byte.
        let offset = size.saturating_sub(bytes) & !1;
        if offset == 0 {
            return Ok((Self::new(file, size), false));
        }
        let (encoding, _) = Encoding::for_bom(&file.read(0, 3)?).unwrap_or((UTF_8, 0));
        Ok((Self { offset, decoder: encoding.new_decoder_without_bom_handling(), ..Self::new(file, size) }, true))
    }
}

impl Iterator for Pieces {
    type Item = folders::Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        let length = self.end.checked_sub(self.offset).filter(|left| *left > 0)?.min(CHUNK as u64);
        let read = self.file.read(self.offset, length as usize);
        // A file that has shrunk ends here.
        let is_whole = read.as_ref().is_ok_and(|bytes| bytes.len() as u64 == length);
        self.offset = if is_whole { self.offset + length } else { self.end };
        Some(read.map(|bytes| {
            let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
            let (.., has_faults) = self.decoder.decode_to_string(&bytes, &mut text, self.offset == self.end);
            self.has_met_faults |= has_faults;
            text
        }))
    }
}

/// No text has the character NUL, and most other files have it early.
pub fn is_binary(first_piece: &str) -> bool {
    first_piece[..first_piece.floor_char_boundary(1024)].contains('\0')
}
