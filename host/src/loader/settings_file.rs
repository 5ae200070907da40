//! The settings while the host runs. A broken file never widens access, and neither does the first
//! half of a good one.

use crate::catalog::status::Problem;
use crate::paths::read_optional;
use crate::settings::Settings;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long the file must stay the same before a change applies.
pub const SETTLE: Duration = Duration::from_millis(250);

type Reading = Result<Option<String>, String>;

pub struct SettingsFile {
    path: PathBuf,
    current: Arc<Settings>,
    problem: Option<Problem>,
    judged: Reading,
    unsettled: Option<(Reading, Instant)>,
}

impl SettingsFile {
    /// A host does not start on a broken file.
    pub fn open(path: PathBuf) -> Result<Self> {
        let text = read_optional(&path)?;
        let current = Arc::new(Settings::parse(text.as_deref().unwrap_or_default(), &path)?);
        Ok(Self { path, current, problem: None, judged: Ok(text), unsettled: None })
    }

    pub fn current(&self) -> Arc<Settings> {
        self.current.clone()
    }

    pub fn problem(&self) -> Option<Problem> {
        self.problem.clone()
    }

    pub fn is_settled(&self) -> bool {
        self.unsettled.is_none()
    }

    /// Says whether the settings or their problem changed.
    pub fn refresh(&mut self) -> bool {
        let reading = read_optional(&self.path).map_err(|error| format!("{error:#}"));
        let since =
            self.unsettled.take().filter(|(seen, _)| *seen == reading).map_or_else(Instant::now, |(_, since)| since);
        if reading == self.judged {
            return false;
        }
        if since.elapsed() < SETTLE - Duration::from_millis(10) {
            self.unsettled = Some((reading, since));
            return false;
        }
        self.problem = self
            .apply(&reading)
            .err()
            .map(|error| Problem::detailed("toolbay.toml is broken, so the last good settings apply", error));
        self.problem.iter().for_each(|problem| tracing::error!("{problem}"));
        self.judged = reading;
        true
    }

    fn apply(&mut self, reading: &Reading) -> Result<()> {
        let text = reading.clone().map_err(anyhow::Error::msg)?.filter(|text| !text.is_empty());
        let text = text.context("it is missing or empty; to have no settings, leave a comment in it")?;
        let mut settings = Settings::parse(&text, &self.path)?;
        if (&settings.server, &settings.auth) != (&self.current.server, &self.current.auth) {
            tracing::warn!("changes to [server] and [auth] apply at the next start");
            (settings.server, settings.auth) = (self.current.server.clone(), self.current.auth.clone());
        }
        self.current = Arc::new(settings);
        Ok(())
    }
}
