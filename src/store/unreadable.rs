//! Why a file does not load, and what to do about it.

use std::io;
use std::path::Path;

use serde_json::error::Category;

use super::LIMIT_GIB;
use super::format::VERSION;
use crate::config::SettingsError;

pub(crate) enum Unreadable {
    Io(io::Error),
    TooLarge,
    Utf16,
    Gzip,
    NotASnapshot,
    OtherVersion(u32),
    CutShort,
    Damaged(String),
}

impl Unreadable {
    pub(super) fn explain(self, path: &Path) -> SettingsError {
        const ANOTHER: &str = "It is left as it is: name another file, or remove this one";
        let (cause, fix) = match self {
            Self::Io(error) => {
                (format!("it cannot be read: {error}"), "Check the path and its permissions")
            }
            Self::TooLarge => (
                format!("it is larger than the limit of {LIMIT_GIB} GiB"),
                "Save fewer groups, with -g or --group-regex",
            ),
            Self::Utf16 => (
                "it is in UTF-16".into(),
                "Convert it back to UTF-8, or copy the original as it is",
            ),
            Self::Gzip => ("it is compressed with gzip".into(), "Unpack it first"),
            Self::NotASnapshot => {
                ("it is not a snapshot, as --save and --state write them".into(), ANOTHER)
            }
            Self::OtherVersion(other) => (
                format!(
                    "it is in version {other} of the snapshot format, and this lagprobe reads up to {VERSION}"
                ),
                "Upgrade lagprobe; the file is left as it is",
            ),
            Self::CutShort => ("it is cut short".into(), ANOTHER),
            Self::Damaged(what) => (format!("it is damaged: {what}"), ANOTHER),
        };
        SettingsError::invalid(path.display(), cause, fix)
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<serde_json::Error> for Unreadable {
    fn from(error: serde_json::Error) -> Self {
        match error.classify() {
            Category::Io => Self::Io(error.into()),
            Category::Eof => Self::CutShort,
            Category::Syntax | Category::Data => Self::Damaged(error.to_string()),
        }
    }
}
