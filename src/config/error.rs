//! Why settings cannot be used.

use std::fmt::Display;
use std::path::Path;

use super::file;
use crate::model::{SettingsFault, SettingsFaultKind};

/// Settings that cannot be used. The message names the file, line or key, and never holds a secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}. {}", .0.problem, .0.problem.fix)]
pub struct SettingsError(pub(crate) SettingsFault);

impl SettingsError {
    pub(crate) fn invalid(
        place: impl Display,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self(SettingsFault::new(SettingsFaultKind::Invalid, place, cause, fix))
    }

    pub(crate) fn key_store(
        place: impl Display,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self(SettingsFault::new(SettingsFaultKind::KeyStoreUnreadable, place, cause, fix))
    }
}

/// In one file. A setting takes a hundred times the memory of the shortest line.
pub(super) const MOST_SETTINGS: usize = 10_000;

/// A line that a parser cannot read.
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub line: usize,
    pub cause: String,
    pub fix: &'static str,
}

impl SyntaxError {
    pub fn new(line: usize, cause: impl Into<String>, fix: &'static str) -> Self {
        Self { line, cause: cause.into(), fix }
    }

    pub fn too_many_settings(line: usize) -> Self {
        let cause = format!("the file passes the limit of {MOST_SETTINGS} settings");
        Self::new(line, cause, "Keep only those of the Kafka client")
    }

    pub fn in_file(self, path: &Path) -> SettingsError {
        SettingsError::invalid(file::line_of(path, self.line), self.cause, self.fix)
    }
}
