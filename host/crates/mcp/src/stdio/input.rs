//! Lines of bounded length.

use crate::protocol::jsonrpc::{Id, is_id};
use std::io::{self, BufRead, BufReader, Read};

const BUFFER: usize = 64 << 10;

pub struct Input<R> {
    reader: BufReader<R>,
    line: Vec<u8>,
    limit: usize,
}

pub enum Line<'a> {
    Whole(&'a [u8]),
    /// With its request's id where one can be found, so that the client need not wait in vain.
    TooLong(Option<Id>),
}

/// Reads up to and including the next line break.
struct RestOfLine<'a, R> {
    reader: &'a mut BufReader<R>,
    ended: bool,
}

impl<R: Read> Read for RestOfLine<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let available = self.reader.fill_buf()?;
        let available = &available[..available.len().min(into.len())];
        let count = memchr::memchr(b'\n', available).map_or(available.len(), |at| at + 1);
        into[..count].copy_from_slice(&available[..count]);
        self.ended = available[..count].ends_with(b"\n");
        self.reader.consume(count);
        Ok(count)
    }
}

impl<R: Read> Input<R> {
    pub fn new(source: R, limit: usize) -> Self {
        Self { reader: BufReader::with_capacity(BUFFER, source), line: Vec::new(), limit }
    }

    /// Whether the next line can be had without waiting.
    pub fn has_line(&self) -> bool {
        memchr::memchr(b'\n', self.reader.buffer()).is_some()
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        #[derive(serde::Deserialize)]
        struct Envelope {
            id: Id,
            #[serde(rename = "method")]
            _method: serde::de::IgnoredAny,
        }
        self.line.clear();
        self.line.shrink_to(BUFFER);
        if self.reader.by_ref().take(self.limit as u64 + 2).read_until(b'\n', &mut self.line)? == 0 {
            return Ok(None);
        }
        if self.line.trim_ascii_end().len() <= self.limit
            && (self.line.ends_with(b"\n") || self.line.len() <= self.limit + 1)
        {
            return Ok(Some(Line::Whole(&self.line)));
        }
        let mut rest = RestOfLine { ended: self.line.ends_with(b"\n"), reader: &mut self.reader };
        // The search keeps little of what it passes over, and gives up on a line far over the limit.
        let searched = BufReader::new(self.line.as_slice().chain(rest.by_ref().take(3 * self.limit as u64)));
        let id =
            serde_json::from_reader::<_, Envelope>(searched).ok().map(|envelope| envelope.id).filter(|id| is_id(id));
        io::copy(&mut rest, &mut io::sink())?;
        Ok(Some(Line::TooLong(id)))
    }
}
