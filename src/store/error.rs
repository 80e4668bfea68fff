//! Why a snapshot or state file cannot be used.

use std::path::Path;

use crate::config::{SettingsError, shown_path};
use crate::model::Problem;

#[derive(Debug, thiserror::Error)]
#[error("{}. {}", .0, .0.fix)]
pub(crate) struct FileError(Problem);

impl FileError {
    pub fn new(path: &Path, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self(Problem::new(shown_path(path), cause, fix))
    }
}

/// A file that a flag names, and that cannot be used at the start, is reported like any other bad setting.
impl From<FileError> for SettingsError {
    fn from(FileError(Problem { place, cause, fix }): FileError) -> Self {
        Self::invalid(place, cause, fix)
    }
}

/// What a file was named for, which decides the advice when it cannot be used.
#[derive(Clone, Copy)]
pub(super) enum Flag {
    From,
    Save,
    State,
}

impl Flag {
    pub fn name(self) -> &'static str {
        match self {
            Self::From => "--from",
            Self::Save => "--save",
            Self::State => "--state",
        }
    }
}
