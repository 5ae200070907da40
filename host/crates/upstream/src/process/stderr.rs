//! What a server prints beside its messages. It goes to the operator's log, up to `output_size` from the
//! start of one call to the start of the next, and its end is kept for when the server dies.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use toolbay_core::config::PluginConfig;
use toolbay_core::settings::Revealed;
use toolbay_core::text::{shortened, visible};
use toolbay_core::wording;

/// A longer line is taken in pieces.
const LONGEST_LINE: u64 = 8 << 10;
const KEPT_LINES: usize = 12;
/// Charged for each line beside its text, since the log adds about as much.
const LINE_OVERHEAD: usize = 64;
/// Beyond the limit, the server waits for this long after every so many bytes, and so costs the host little.
const PAUSE: Duration = Duration::from_millis(5);
const BETWEEN_PAUSES: usize = 64 << 10;

pub struct Stderr {
    config: Arc<PluginConfig>,
    revealed: Revealed,
    printed: Mutex<Printed>,
}

#[derive(Default)]
struct Printed {
    bytes: usize,
    last_lines: VecDeque<String>,
}

impl Stderr {
    pub(super) fn new(config: Arc<PluginConfig>) -> Self {
        Self { revealed: Revealed::to(&config.settings), printed: Mutex::default(), config }
    }

    pub(super) async fn read(self: Arc<Self>, errors: impl AsyncRead + Unpin) {
        let mut errors = BufReader::new(errors);
        let mut line = Vec::new();
        while (&mut errors).take(LONGEST_LINE).read_until(b'\n', &mut line).await.is_ok_and(|count| count > 0) {
            self.print(&line).await;
            line.clear();
        }
    }

    /// Gives the next call its own allowance.
    pub fn renew(&self) {
        self.printed.lock().bytes = 0;
    }

    pub async fn print(&self, line: &[u8]) {
        let line = &line[..line.len().min(LONGEST_LINE as usize)];
        let text = self.revealed.hide_in(&String::from_utf8_lossy(line.trim_ascii_end()));
        let (before, after) = self.keep(&text, line.len() + LINE_OVERHEAD);
        let name = &self.config.name;
        let limit = self.config.settings.output_size;
        if after <= limit.bytes() {
            if !text.is_empty() {
                tracing::info!(target: "toolbay::plugin", "{name}: {}", visible(&text));
                self.config.keep_output(&text);
            }
        } else if before <= limit.bytes() {
            tracing::warn!(
                "{name}: output beyond {limit} is dropped {}",
                wording::setting(&self.config, "output_size")
            );
        } else if before / BETWEEN_PAUSES != after / BETWEEN_PAUSES {
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Returns how much had been printed before this line, and has been with it.
    fn keep(&self, text: &str, bytes: usize) -> (usize, usize) {
        let mut printed = self.printed.lock();
        // Node's stack comes after its message, and would push that out.
        if !text.is_empty() && !text.starts_with("    at ") {
            if printed.last_lines.len() == KEPT_LINES {
                printed.last_lines.pop_front();
            }
            printed.last_lines.push_back(shortened(text, 300).into());
        }
        let before = printed.bytes;
        printed.bytes = before.saturating_add(bytes);
        (before, printed.bytes)
    }

    pub fn last_words(&self) -> String {
        self.printed.lock().last_lines.iter().map(|line| visible(line)).collect::<Vec<_>>().join("\n")
    }
}
