//! Whoever answers what the operator's choices leave open.

use crate::model::{Access, OptionDefinition};
use crate::settings::Origin;
use anyhow::Result;
use std::path::PathBuf;

/// `None` declines a request, and an error ends the review. Each question is declined unless its method is given.
pub trait Operator {
    /// `None` leaves the option at its default.
    fn option(&mut self, _option: &OptionDefinition) -> Result<Option<String>> {
        Ok(None)
    }

    fn folder(&mut self, _request: &Access) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    fn variable(&mut self, _request: &Access) -> Result<Option<String>> {
        Ok(None)
    }

    fn secret(&mut self, _origin: &Origin, _header: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// A secret whose real value the plugin gets.
    fn revealed_secret(&mut self, _variable: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// Answers a request that needs no value.
    fn allows(&mut self, _request: &Access) -> Result<bool> {
        Ok(false)
    }

    /// The same, for what a server only tried. Whatever steered it may have chosen that.
    fn allows_denied(&mut self, _request: &Access) -> Result<bool> {
        Ok(false)
    }
}

/// Grants nothing beyond the choices.
pub struct Absent;

impl Operator for Absent {}

/// Grants each request that needs no value, and declines the rest, with all that a server only tried.
pub struct Unattended;

impl Operator for Unattended {
    fn allows(&mut self, _: &Access) -> Result<bool> {
        Ok(true)
    }
}
